package potluck.platform.state;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Clock;

/** The directories in a job's record that hold files of the user's. */
public final class JobDirectories {
    /** The older files that results replaced. */
    public static final String REPLACED = "replaced";

    /** Results that the user's directory could not take. */
    public static final String UNDELIVERED = "undelivered";

    /** What workers have changed, while the job may yet run again. */
    public static final String UNDO = "undo";

    /** For how long potluck keeps the only copy of anything. */
    public static final Duration ONLY_COPY_LIFETIME = Duration.ofDays(30);

    private static final String ONLY_COPY = "only-copy";
    private static final String AWAITED = "awaited";

    private JobDirectories() {}

    /** Notes that the record has the only copy of the job's output, or leads to the only copy of some of its files. */
    public static void markOnlyCopy(Path record) {
        mark(record, ONLY_COPY);
    }

    /** Notes that a worker may still send results, which it can only while this node is in the pool. */
    public static void markAwaited(Path record) {
        mark(record, AWAITED);
    }

    private static void mark(Path record, String name) {
        try {
            Home.makePrivate(record);
            Files.write(record.resolve(name), new byte[0]);
        } catch (IOException e) {
            // A disk that cannot take an empty file cannot take the record either.
        }
    }

    public static boolean isMarked(Path record) {
        return Files.exists(record.resolve(ONLY_COPY));
    }

    /** Whether it is to stay for {@link #ONLY_COPY_LIFETIME}, however many jobs follow. */
    public static boolean mustLast(Path record) {
        return holdsOnlyCopy(record) || Files.exists(record.resolve(AWAITED));
    }

    /** Whether it has been marked so, or has files that results replaced. */
    private static boolean holdsOnlyCopy(Path record) {
        return isMarked(record) || !SystemFiles.list(record.resolve(REPLACED)).isEmpty();
    }

    /** Whether the record stays even when this node leaves its pool. */
    public static boolean mustStay(Path record) {
        return holdsResults(record)
                || (holdsOnlyCopy(record) && !hasExpired(record.toFile().lastModified()));
    }

    public static boolean hasExpired(long sinceMillis) {
        return Clock.machine().wallMillis() - sinceMillis > ONLY_COPY_LIFETIME.toMillis();
    }

    /** Whether the record has the only copy of a result, which nobody but the user may delete. */
    public static boolean holdsResults(Path record) {
        if (!SystemFiles.list(record.resolve(UNDELIVERED)).isEmpty()) return true;
        // Records of the first release have them among the replaced files.
        return SystemFiles.list(record.resolve(REPLACED)).stream()
                .map(entry -> String.valueOf(entry.getFileName()))
                .anyMatch(name -> name.equals(".undelivered") || name.startsWith(".incoming-"));
    }
}
