package potluck.share.live;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileStatus;
import potluck.share.fuse.FuseAnswer;

/** Reads one open directory. It holds only a page of it, and goes back by starting again. */
final class OpenDirectory {
    private static final String DIRECTORY = "d";

    private final FileClient client;
    private final LastingMap notes;
    private final long number;
    private final Inode node;
    private DirectoryPage page;
    private long firstIndex;

    OpenDirectory(OpenFile.Mount mount, long number, Inode node) {
        this(mount, number, node, 0, firstPage(node));
        note();
    }

    private OpenDirectory(OpenFile.Mount mount, long number, Inode node, long firstIndex, DirectoryPage page) {
        client = mount.client();
        notes = mount.notes();
        this.number = number;
        this.node = node;
        this.firstIndex = firstIndex;
        this.page = page;
    }

    private void note() {
        FileReply whole = page.toReply();
        notes.put(DIRECTORY + number, LastingMap.numbers(node.number, firstIndex, whole.result()), whole.data());
    }

    /** Those that an earlier agent had open, by their numbers. */
    static Map<Long, OpenDirectory> noted(OpenFile.Mount mount, InodeTable nodes) {
        Map<Long, OpenDirectory> found = new HashMap<>();
        mount.notes().all(DIRECTORY).forEach((key, in) -> {
            long number = Long.parseLong(key);
            found.put(
                    number,
                    new OpenDirectory(
                            mount,
                            number,
                            nodes.get(in.getLong()),
                            in.getLong(),
                            DirectoryPage.in(new FileReply(in.getLong(), in.slice()))));
        });
        return found;
    }

    /** The submitter keeps the directory open until its last page. */
    Optional<Long> listing() {
        return page.more() && page.listing() != 0 ? Optional.of(page.listing()) : Optional.empty();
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

    void close() {
        notes.remove(DIRECTORY + number);
        listing()
                .ifPresent(handle -> client.send(
                        FileCall.of(new FileOperation.Close(), FileCall.Target.ofHandle(handle)), reply -> {}));
    }

    void read(long index, int size, FuseAnswer answer) {
        if (index < firstIndex) {
            close();
            page = firstPage(node);
            firstIndex = 0;
            note();
        }
        List<DirectoryPage.Entry> entries = page.entries();
        if (index - firstIndex < entries.size() || !page.more()) {
            answer.entries(
                    entries.subList((int) Math.min(index - firstIndex, entries.size()), entries.size()), index, size);
            return;
        }
        FileCall next = FileCall.of(new FileOperation.ListPage(page.listing()), node.target());
        Consumer<FileReply> then = reply -> {
            if (reply.failed()) {
                answer.fail(reply.errno());
                return;
            }
            page = DirectoryPage.in(reply);
            firstIndex += entries.size();
            note();
            answer.forgetSerial();
            read(index, size, answer);
        };
        if (page.listing() == 0) client.send(next, then);
        else client.change(next, answer, then);
    }
}
