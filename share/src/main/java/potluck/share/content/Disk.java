package potluck.share.content;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.RawPaths;
import potluck.platform.time.Clock;

/** File operations that give the same result whatever the umask, and whatever a job did to the files. */
public final class Disk {
    private static final Logger LOG = LoggerFactory.getLogger(Disk.class);
    private static final long BACKDATE_MILLIS = 3000;

    private Disk() {}

    public static void chmod(Path path, int mode) throws IOException {
        Files.setAttribute(path, "unix:mode", mode);
    }

    public static Path createDirectory(Path path, int mode) throws IOException {
        chmod(Files.createDirectory(path), mode);
        return path;
    }

    /** Fails if anything is there, even a link. */
    public static OutputStream create(Path path) throws IOException {
        return Files.newOutputStream(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    }

    /** Stamps a file of ours. Its time is set back first, so that even a write within this tick of the clock shows. */
    public static Stamp seal(Path path, int mode) throws IOException {
        Files.setLastModifiedTime(path, FileTime.fromMillis(Clock.machine().wallMillis() - BACKDATE_MILLIS));
        chmod(path, mode);
        return Stamp.of(path);
    }

    public static byte[] readAtMost(Path path, int maxBytes) throws IOException {
        try (InputStream in = Files.newInputStream(path)) {
            return in.readNBytes(maxBytes);
        }
    }

    /** Reads {@code length} bytes to the start of {@code into}. Gives false if the file is gone, unreadable or too short. */
    public static boolean readAt(Path path, long offset, byte[] into, int length) {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
            file.seek(offset);
            file.readFully(into, 0, length);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** In order of name. It stops one past {@link SizeLimits#MAX_FILES}, so that a huge directory cannot fill the heap. */
    public static List<Path> list(Path directory) throws IOException {
        List<Path> children = new ArrayList<>();
        forEachChild(directory, child -> children.add(child) && children.size() <= SizeLimits.MAX_FILES);
        children.sort(null);
        return children;
    }

    /** As {@link #list}, but only the names, which take less room. It stops one past {@code limit}. */
    public static List<String> names(Path directory, int limit) throws IOException {
        List<String> names = new ArrayList<>();
        forEachChild(directory, child -> names.add(RawPaths.text(child.getFileName())) && names.size() <= limit);
        names.sort(null);
        return names;
    }

    /** Makes {@code path} beneath {@code base}, and never passes through a link. */
    public static void makeDirectories(Path base, String path) throws IOException {
        if (path.isEmpty()) return;
        Path directory = base;
        int end = -1;
        for (String name : path.split("/", -1)) {
            end += 1 + name.length();
            directory = RawPaths.resolve(directory, name);
            if (Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) continue;
            try {
                Files.createDirectory(directory);
            } catch (FileAlreadyExistsException e) {
                if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS))
                    throw new NotDirectoryException(path.substring(0, end));
            }
        }
    }

    /** A free name for {@code path} beneath {@code base}, whose directories it makes. A name that is taken gets a number. */
    public static Path vacancy(Path base, String path) throws IOException {
        Path at = base;
        for (Iterator<String> names = List.of(path.split("/", -1)).iterator(); names.hasNext(); ) {
            String name = names.next();
            Path next = RawPaths.resolve(at, name);
            boolean isLast = !names.hasNext();
            for (int n = 2;
                    Files.exists(next, LinkOption.NOFOLLOW_LINKS)
                            && (isLast || !Files.isDirectory(next, LinkOption.NOFOLLOW_LINKS));
                    n++) next = RawPaths.resolve(at, name + "." + n);
            at = isLast ? next : Files.createDirectories(next);
        }
        return at;
    }

    /** Returns whether the directory is gone. */
    public static boolean removeIfEmpty(Path directory) {
        try {
            Files.deleteIfExists(directory);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public interface ChildVisitor {
        /** Returns whether to go on. */
        boolean visit(Path child) throws IOException;
    }

    public static void forEachChild(Path directory, ChildVisitor visitor) throws IOException {
        try (DirectoryStream<Path> children = Files.newDirectoryStream(directory)) {
            for (Path child : children) {
                if (!visitor.visit(child)) return;
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }

    /** Deletes a file or a tree, if it is there. Links are never followed. */
    public static void delete(Path path, Pulse pulse) throws IOException {
        pulse.beat();
        Stamp stamp = Stamp.find(path);
        if (stamp == null) return;
        if (stamp.isDirectory()) {
            if ((stamp.mode() & 0700) != 0700) chmod(path, 0700);
            forEachChild(path, child -> {
                delete(child, pulse);
                return true;
            });
        } else if (stamp.size() > Content.PIECE_BYTES) {
            pulse.beatBeforeBulk();
        }
        Files.deleteIfExists(path);
    }

    /** For clean-up on a local disk, where what is left is removed at the next start. */
    public static void deleteQuietly(Path path) {
        try {
            delete(path, Pulse.NONE);
        } catch (IOException e) {
            LOG.warn("cannot delete {}: {}", path, Failures.describe(e));
        }
    }
}
