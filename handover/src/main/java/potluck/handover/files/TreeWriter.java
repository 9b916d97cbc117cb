package potluck.handover.files;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.TimeUnit;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskSync;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Pulse;
import potluck.share.content.SizeLimits;

/** Puts entries in their places. No program ever sees half a file. */
public final class TreeWriter {
    private static final String DRAFT = ".potluck-incoming";

    private TreeWriter() {}

    /** It holds what {@code in} gives. Gives what that was. */
    public static Content write(Path draft, TreeEntry entry, InputStream in) throws IOException {
        Files.deleteIfExists(draft);
        Content content;
        try (OutputStream out = Disk.create(draft)) {
            // A running job's file may have grown since it was listed.
            content = Content.copy(in, out, SizeLimits.MAX_BYTES - 1);
        }
        Files.setLastModifiedTime(draft, FileTime.from(entry.modified(), TimeUnit.NANOSECONDS));
        Disk.chmod(draft, entry.mode() & 0777);
        return content;
    }

    public static Path draftBeside(Path place) {
        return place.resolveSibling(DRAFT);
    }

    /** {@code bytes} is read for a file, and must hold what {@code entry} says. What is in the way is replaced. */
    public static void put(Path place, TreeEntry entry, InputStream bytes) throws IOException {
        boolean isDirectory = Files.isDirectory(place, LinkOption.NOFOLLOW_LINKS);
        if (isDirectory != entry.isDirectory() || entry.isLink()) Disk.delete(place, Pulse.NONE);
        if (entry.isLink()) {
            Files.createSymbolicLink(place, RawPaths.of(entry.target()));
        } else if (entry.isDirectory()) {
            if (!isDirectory) Disk.createDirectory(place, (entry.mode() & 0777) | 0700);
        } else {
            Path draft = draftBeside(place);
            try {
                if (!write(draft, entry, bytes).equals(entry.content()))
                    throw Failure.tryAgain(
                                    "cannot send " + entry.path(),
                                    "it has changed while the job was being handed over",
                                    "try again when nothing is writing it")
                            .exception();
                Files.move(draft, place, StandardCopyOption.ATOMIC_MOVE);
            } catch (IOException | FailureException e) {
                Files.deleteIfExists(draft);
                throw e;
            }
        }
    }

    /** Returns when all that was written on the disk of that directory would outlast a power cut. */
    public static void sync(Path directory) throws IOException {
        DiskSync all = new DiskSync();
        all.addAllOn(directory);
        all.await();
    }
}
