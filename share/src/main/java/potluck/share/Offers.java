package potluck.share;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import potluck.share.content.Disk;
import potluck.share.content.Item;
import potluck.share.mount.Area;
import potluck.share.store.Packer;
import potluck.share.store.Snapshot;

/** Sample jobs for peers to try. Each is new, since an NFS client reads an old one from its cache, server or not. */
final class Offers {
    private static final int KEPT = 64;

    private final Packer packer;
    private final Publisher publisher;
    private final Path program;
    private final Deque<Area.Posting> postings = new ArrayDeque<>();

    Offers(Packer packer, Publisher publisher, Path scratch) {
        this.packer = packer;
        this.publisher = publisher;
        this.program = scratch.resolve("sample");
    }

    synchronized ShareOffer next() throws IOException {
        Disk.chmod(Files.writeString(program, "never run\n"), 0755);
        List<Area.Posting> added = new ArrayList<>();
        try (Snapshot sample = packer.pack(List.of(new Item("bin/sample", program)))) {
            return publisher.offer(sample, added);
        } finally {
            postings.addAll(added);
            keepOnly(KEPT);
        }
    }

    synchronized void keepOnly(int count) {
        while (postings.size() > count) postings.removeFirst().withdraw(false);
    }
}
