package potluck.share.image;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import potluck.core.RawText;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Content;

/**
 * A file, link or directory of an image.
 *
 * @param number its inode's
 * @param changed of a file in a directory, so that it need not be read again while that stays the same; otherwise 0
 * @param place where its bytes begin in the image's own file, or {@link #IN_SOURCE}
 * @param content that of a file, or of a directory's listing
 * @param target where a link leads
 */
public record ImageEntry(
        String name, int mode, int number, long modified, long changed, long place, Content content, String target) {
    static final long IN_SOURCE = -1;
    static final Content NOTHING = Content.parse(0, "");
    static final Comparator<ImageEntry> BY_NAME = Comparator.comparing(ImageEntry::name);

    static ImageEntry top(Content listing, long place) {
        return new ImageEntry("", FileStatus.DIRECTORY | 0755, 1, 0, 0, place, listing, "");
    }

    ImageEntry named(String other) {
        return new ImageEntry(other, mode, number, modified, changed, place, content, target);
    }

    public FileStatus status() {
        long size = target.isEmpty() ? content.size() : RawText.encode(target).length;
        return new FileStatus(number, size, (size + 511) / 512, modified, modified, modified, 0, mode, 1);
    }

    /** {@code entries} are in the order of their names. */
    static byte[] listing(List<ImageEntry> entries) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        for (ImageEntry entry : entries) {
            out.writeUTF(entry.name);
            out.writeChar(entry.mode);
            out.writeInt(entry.number);
            out.writeLong(entry.modified);
            out.writeLong(entry.changed);
            out.writeLong(entry.place);
            entry.content.writeTo(out);
            out.writeUTF(entry.target);
        }
        return bytes.toByteArray();
    }

    static List<ImageEntry> in(byte[] listing) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(listing));
        List<ImageEntry> entries = new ArrayList<>();
        while (in.available() > 0)
            entries.add(new ImageEntry(
                    in.readUTF(),
                    in.readChar(),
                    in.readInt(),
                    in.readLong(),
                    in.readLong(),
                    in.readLong(),
                    Content.readFrom(in),
                    in.readUTF()));
        return entries;
    }
}
