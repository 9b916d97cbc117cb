package potluck.share.serving;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import potluck.protocol.files.FileStatus;
import potluck.share.content.SafeNames;
import potluck.share.content.Stamp;

/**
 * What workers have been told of a job's software. They never ask twice, so a later step or job may use their mounts only
 * while all of that still holds. It goes by the time of a file's last change of status, which no program can set.
 */
public final class ShownFiles {
    // A time that lies so far ahead was not given just now.
    private static final long FROM_ANOTHER_CLOCK_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Map<Path, FileStatus> told = new ConcurrentHashMap<>();
    private final String version = SafeNames.unique();
    private volatile boolean isInDoubt;

    /** What workers know it by. */
    public String version() {
        return version;
    }

    /** For a directory, call this before it is read. */
    void watch(Path path, FileStatus status) {
        if (isCache(path) || told.putIfAbsent(path, status) != null) return;
        // A second change within one tick of the file system's clock would not be seen.
        long now = Stamp.nowNanos();
        if (!stampOf(status).settledBefore(now) && status.changed() < now + FROM_ANOTHER_CLOCK_NANOS) isInDoubt = true;
    }

    static Stamp stampOf(FileStatus file) {
        return new Stamp(file.id(), file.size(), file.mode(), file.modified(), file.changed());
    }

    /** The submitter's own ranks renew these, and Python checks them against their sources. */
    private static boolean isCache(Path path) {
        return path.toString().contains("/__pycache__");
    }

    /**
     * Whether the system's packages own it. They replace their files, which their directories show, and there are too
     * many of them to look at each before every step.
     */
    static boolean isPackaged(Path file) {
        return !file.startsWith("/usr/local")
                && Stream.of("/usr", "/bin", "/sbin", "/lib", "/lib64").anyMatch(file::startsWith);
    }

    /**
     * Whether a file has been rewritten since workers were told of it, although its size and time are the same. A new
     * link or mode does not count, since conda links one file into many environments.
     */
    boolean isDisguised(Path file, FileStatus now) {
        FileStatus before = told.get(file);
        if (before == null || before.size() != now.size() || before.modified() != now.modified()) return false;
        return before.id() != now.id()
                || (before.changed() != now.changed() && before.links() == now.links() && before.mode() == now.mode());
    }

    public boolean areUnchanged() {
        return !isInDoubt && told.entrySet().stream().allMatch(each -> isUnchanged(each.getKey(), each.getValue()));
    }

    private static boolean isUnchanged(Path path, FileStatus before) {
        try {
            Stamp now = Stamp.of(path);
            return now.changedNanos() == before.changed()
                    && now.modifiedNanos() == before.modified()
                    && now.size() == before.size();
        } catch (IOException e) {
            return false;
        }
    }
}
