package potluck.share.live;

import java.util.List;
import java.util.Objects;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileStatus;
import potluck.share.fuse.FuseAnswer;

/** Reads one open directory. It holds only a page of it, and goes back by starting again. */
final class OpenDirectory {
    private final FileClient client;
    private final Inode node;
    private DirectoryPage page;
    private long firstIndex;

    OpenDirectory(FileClient client, Inode node) {
        this.client = client;
        this.node = node;
        page = firstPage(node);
    }

    private static DirectoryPage firstPage(Inode node) {
        // Programs pass over an entry whose number is 0.
        long above = Objects.requireNonNullElse(node.parent, node).identity.id();
        return new DirectoryPage(
                List.of(
                        new DirectoryPage.Entry(
                                ".", FileStatus.madeUp(Math.max(1, node.identity.id()), FileStatus.DIRECTORY), ""),
                        new DirectoryPage.Entry("..", FileStatus.madeUp(Math.max(1, above), FileStatus.DIRECTORY), "")),
                true,
                0);
    }

    /** The submitter keeps the directory open until its last page. */
    void close() {
        if (page.more() && page.listing() != 0)
            client.send(FileCall.of(new FileOperation.Close(), FileCall.Target.ofHandle(page.listing())), reply -> {});
    }

    void read(long index, int size, FuseAnswer answer) {
        if (index < firstIndex) {
            close();
            page = firstPage(node);
            firstIndex = 0;
        }
        List<DirectoryPage.Entry> entries = page.entries();
        if (index - firstIndex < entries.size() || !page.more()) {
            answer.entries(
                    entries.subList((int) Math.min(index - firstIndex, entries.size()), entries.size()), index, size);
            return;
        }
        client.send(FileCall.of(new FileOperation.ListPage(page.listing()), node.target()), reply -> {
            if (reply.failed()) {
                answer.fail(reply.errno());
                return;
            }
            page = DirectoryPage.in(reply);
            firstIndex += entries.size();
            read(index, size, answer);
        });
    }
}
