package potluck.share.live;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import potluck.platform.Quietly;

/**
 * A copy, on this node's disk, of what the kernel was given for a file's mapped pages. The kernel writes a page back whole.
 * Set beside the copy, it shows which bytes the ranks here changed, so that other nodes' changes to that page are kept.
 *
 * <p>It also shows when nodes take the file for shared memory, as SQLite does with its write-ahead log. Such programs hold
 * a shared lock for as long as they are attached, and look at the memory without waiting for its writers. So a page that
 * was read under a shared lock is watched: when it is read again, no other node may have changed it.
 */
final class MappedPages implements Closeable {
    private static final int LARGEST_PAGE = 64 << 10;

    private final Path path;
    private final RandomAccessFile copy;
    private final Ranges watched = new Ranges();

    MappedPages(Path path) throws IOException {
        this.path = path;
        copy = new RandomAccessFile(path.toFile(), "rw");
    }

    /** The kernel fills up to {@code size} with zeroes. */
    void remember(long offset, ByteBuffer bytes, int size) throws IOException {
        copy.seek(offset);
        copy.write(ByteBuffer.allocate(Math.max(size, bytes.remaining()))
                .put(bytes.duplicate())
                .array());
    }

    void watch(long offset, int size) {
        watched.add(offset, offset + size - 1);
    }

    void stopWatching() {
        watched.clear();
    }

    /** Whether {@code bytes}, which have just been read, differ from the copy where that is watched. */
    boolean isChangedByOthers(long offset, ByteBuffer bytes) throws IOException {
        if (watched.isEmpty()) return false;
        byte[] before = new byte[bytes.remaining()];
        read(offset, before, before.length);
        for (int i = 0; i < before.length; i++) {
            if (before[i] != bytes.get(bytes.position() + i) && watched.contains(offset + i)) return true;
        }
        return false;
    }

    private void read(long offset, byte[] into, int length) throws IOException {
        copy.seek(offset);
        copy.readFully(into, 0, (int) Math.max(0, Math.min(length, copy.length() - offset)));
    }

    /** The data for {@link potluck.protocol.files.FileOperation.WriteChanges}. Once that is made, {@code after} is to be remembered. */
    ByteBuffer beforeAndAfter(long offset, ByteBuffer after) throws IOException {
        int length = after.remaining();
        byte[] both = new byte[2 * length];
        read(offset, both, length);
        return ByteBuffer.wrap(both).position(length).put(after.duplicate()).clear();
    }

    void truncate(long size) throws IOException {
        stopWatching();
        if (size < copy.length()) copy.setLength(size);
    }

    /** The kernel drops the pages within a hole, and clears a part of those at its edges. */
    void hole(long offset, long length) throws IOException {
        stopWatching();
        int edge = (int) Math.min(length, LARGEST_PAGE);
        remember(offset, ByteBuffer.allocate(0), edge);
        remember(offset + length - edge, ByteBuffer.allocate(0), edge);
    }

    @Override
    public void close() {
        Quietly.close(copy);
    }

    void delete() {
        close();
        Quietly.deleteTree(path);
    }
}
