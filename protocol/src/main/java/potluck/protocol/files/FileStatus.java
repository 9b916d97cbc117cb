package potluck.protocol.files;

import java.nio.ByteBuffer;

/**
 * What statx(2) says of a file. Times are nanoseconds since 1970.
 *
 * @param id its inode's number, changed if it is on another file system than the root
 * @param born 0 if its file system does not keep that
 */
public record FileStatus(
        long id, long size, long blocks, long accessed, long modified, long changed, long born, int mode, int links) {
    public static final int BYTES = 64;
    public static final int DIRECTORY = 0040000;
    public static final int FILE = 0100000;
    public static final int LINK = 0120000;
    private static final int TYPE = 0170000;

    /** Of something that exists only on the worker. */
    public static FileStatus madeUp(long id, int mode) {
        return new FileStatus(id, 0, 0, 0, 0, 0, 0, mode, 1);
    }

    public static FileStatus readFrom(ByteBuffer in) {
        return new FileStatus(
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getInt(),
                in.getInt());
    }

    public void writeTo(ByteBuffer out) {
        out.putLong(id)
                .putLong(size)
                .putLong(blocks)
                .putLong(accessed)
                .putLong(modified)
                .putLong(changed);
        out.putLong(born).putInt(mode).putInt(links);
    }

    public FileStatus withMode(int other) {
        return new FileStatus(id, size, blocks, accessed, modified, changed, born, other, links);
    }

    public int type() {
        return mode & TYPE;
    }

    public boolean isDirectory() {
        return type() == DIRECTORY;
    }

    public boolean isFile() {
        return type() == FILE;
    }

    public boolean isLink() {
        return type() == LINK;
    }
}
