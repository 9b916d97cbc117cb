package potluck.handover.files;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Content;

/**
 * A file, link or directory.
 *
 * @param path absolute
 * @param modified of a file; otherwise 0
 * @param changed of a file, so that it need not be read again while that stays the same; otherwise 0
 * @param target where a link leads
 */
public record TreeEntry(String path, int mode, long modified, long changed, Content content, String target) {
    static final Content NOTHING = Content.parse(0, "");
    private static final int TYPE = 0170000;

    /** A directory comes just before all that is in it. */
    public static final Comparator<String> ORDER = TreeEntry::compare;

    public TreeEntry {
        if (!path.startsWith("/")
                || path.endsWith("/")
                || path.contains("\0")
                || Stream.of("//", "/./", "/../").anyMatch((path + "/")::contains))
            throw new IllegalArgumentException("not a path of a tree");
    }

    private static int compare(String one, String other) {
        for (int i = 0; i < Math.min(one.length(), other.length()); i++) {
            char left = one.charAt(i);
            char right = other.charAt(i);
            if (left != right) return left == '/' ? -1 : right == '/' ? 1 : left - right;
        }
        return one.length() - other.length();
    }

    public boolean isFile() {
        return (mode & TYPE) == FileStatus.FILE;
    }

    public boolean isDirectory() {
        return (mode & TYPE) == FileStatus.DIRECTORY;
    }

    public boolean isLink() {
        return (mode & TYPE) == FileStatus.LINK;
    }

    /** Whether the two hold the same, whenever they were written. Null stands for nothing. */
    public static boolean same(@Nullable TreeEntry one, @Nullable TreeEntry other) {
        if (one == null || other == null) return one == null && other == null;
        return one.isDirectory()
                ? other.isDirectory()
                : one.mode == other.mode && one.content.equals(other.content) && one.target.equals(other.target);
    }

    /** The same, with the same time, which Python and make go by. */
    public static boolean identical(@Nullable TreeEntry one, @Nullable TreeEntry other) {
        return same(one, other) && (one == null || other == null || one.modified == other.modified);
    }

    TreeEntry withoutStamp() {
        return new TreeEntry(path, mode, modified, 0, content, target);
    }

    public TreeEntry holding(Content other) {
        return new TreeEntry(path, mode, modified, 0, other, target);
    }

    void writeTo(DataOutput out) throws IOException {
        out.writeUTF(path);
        out.writeChar(mode);
        out.writeLong(modified);
        out.writeLong(changed);
        content.writeTo(out);
        out.writeUTF(target);
    }

    static TreeEntry readFrom(DataInput in) throws IOException {
        try {
            return new TreeEntry(
                    in.readUTF(), in.readChar(), in.readLong(), in.readLong(), Content.readFrom(in), in.readUTF());
        } catch (IllegalArgumentException e) {
            throw new ProtocolException(e.getMessage());
        }
    }
}
