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
 */
final class MappedPages implements Closeable {
    private static final int LARGEST_PAGE = 64 << 10;

    private final Path path;
    private final RandomAccessFile copy;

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

    /** The data for {@link FileCall.Kind#WRITE_CHANGES}. */
    ByteBuffer beforeAndAfter(long offset, ByteBuffer after) throws IOException {
        int length = after.remaining();
        byte[] both = new byte[2 * length];
        copy.seek(offset);
        copy.readFully(both, 0, (int) Math.max(0, Math.min(length, copy.length() - offset)));
        remember(offset, after, length);
        return ByteBuffer.wrap(both).position(length).put(after.duplicate()).clear();
    }

    void truncate(long size) throws IOException {
        if (size < copy.length()) copy.setLength(size);
    }

    /** The kernel drops the pages within a hole, and clears a part of those at its edges. */
    void hole(long offset, long length) throws IOException {
        int edge = (int) Math.min(length, LARGEST_PAGE);
        remember(offset, ByteBuffer.allocate(0), edge);
        remember(offset + length - edge, ByteBuffer.allocate(0), edge);
    }

    @Override
    public void close() {
        Quietly.close(copy);
        Quietly.deleteTree(path);
    }
}
