package potluck.share.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import potluck.protocol.files.FileStatus;

/**
 * What workers have been told of a job's software. They never ask twice, so a later step may use their mounts only
 * while all of that still holds. Packages replace their files, so in the system only directories are watched.
 */
public final class ShownFiles {
    private static final long MISSING = Long.MIN_VALUE;

    private final Map<Path, Long> modified = new ConcurrentHashMap<>();

    /** Call this before the directory is read. */
    void listing(Path directory) {
        if (!isCache(directory)) modified.putIfAbsent(directory, modifiedNow(directory));
    }

    void listed(Path file, FileStatus status) {
        if (!isCache(file)) modified.putIfAbsent(file, status.modified());
    }

    /** The submitter's own ranks renew these, and Python checks them against their sources. */
    private static boolean isCache(Path path) {
        return path.toString().contains("/__pycache__");
    }

    public boolean areUnchanged() {
        return modified.entrySet().stream().allMatch(each -> modifiedNow(each.getKey()) == each.getValue());
    }

    private static long modifiedNow(Path path) {
        try {
            return Files.getLastModifiedTime(path).to(TimeUnit.NANOSECONDS);
        } catch (IOException e) {
            return MISSING;
        }
    }
}
