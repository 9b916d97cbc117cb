package potluck.share.image;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Content;
import potluck.share.content.Stamp;

/** Writes the file of a new image. A directory comes after all that is in it. Everybody may read all of it, and nothing keeps a set-user-id bit. */
final class ImageWriter implements Closeable {
    private final OutputStream out;
    private final LongConsumer progress;
    private long written;
    private int lastNumber = 1;

    /** {@code progress} hears of each number of bytes that has been hashed. */
    ImageWriter(Path file, LongConsumer progress) throws IOException {
        out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 16);
        this.progress = progress;
    }

    private static int modeOfFile(int mode) {
        return FileStatus.FILE | ((mode & 0111) == 0 ? 0644 : 0755);
    }

    /** Takes its bytes in. */
    ImageEntry file(String name, int mode, long modified, InputStream in, long size) throws IOException {
        long place = written;
        Content content = Content.copy(in, out, size);
        if (content.size() != size) throw new EOFException("it ends within " + name);
        written += size;
        progress.accept(size);
        return new ImageEntry(name, modeOfFile(mode), ++lastNumber, modified, 0, place, content, "");
    }

    /** Its bytes stay where they are. {@code earlier} is what an earlier image had at that path. */
    ImageEntry fileInSource(String name, Path file, Stamp stamp, @Nullable ImageEntry earlier) throws IOException {
        long changed = stamp.awaitSettled() ? stamp.changedNanos() : 0;
        Content content;
        if (earlier != null
                && changed != 0
                && earlier.changed() == changed
                && earlier.modified() == stamp.modifiedNanos()
                && earlier.content().size() == stamp.size()) {
            content = earlier.content();
        } else {
            try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
                content = Content.copy(in, OutputStream.nullOutputStream(), stamp.size());
            }
            progress.accept(stamp.size());
        }
        return new ImageEntry(
                name,
                modeOfFile(stamp.mode()),
                ++lastNumber,
                stamp.modifiedNanos(),
                changed,
                ImageEntry.IN_SOURCE,
                content,
                "");
    }

    ImageEntry link(String name, long modified, String target) {
        return new ImageEntry(name, FileStatus.LINK | 0777, ++lastNumber, modified, 0, 0, ImageEntry.NOTHING, target);
    }

    ImageEntry directory(String name, long modified, List<ImageEntry> entries) throws IOException {
        byte[] listing =
                ImageEntry.listing(entries.stream().sorted(ImageEntry.BY_NAME).toList());
        out.write(listing);
        written += listing.length;
        return new ImageEntry(
                name,
                FileStatus.DIRECTORY | 0755,
                ++lastNumber,
                modified,
                0,
                written - listing.length,
                Content.of(listing),
                "");
    }

    @Override
    public void close() throws IOException {
        out.close();
    }
}
