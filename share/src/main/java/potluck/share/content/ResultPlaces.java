package potluck.share.content;

import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Pattern;
import potluck.core.JobId;
import potluck.platform.RawPaths;
import potluck.platform.state.JobDirectories;

/**
 * The directories that the results of one attempt pass through.
 *
 * @param cwd where the job was submitted
 * @param replaced where the older files go that results replace, in the job's record
 */
public record ResultPlaces(JobId job, int attempt, Path cwd, Path replaced) {
    private static final Pattern INCOMING = Pattern.compile("potluck-\\w+\\.incoming-\\d+");

    /** The directory in {@code cwd} for what is set aside. */
    public String asideName() {
        return "potluck-" + job;
    }

    /** Where results wait until all are in. It is on the disk that they are meant for, so they need room only once. */
    public Path incoming() {
        return cwd.resolve(asideName() + ".incoming-" + attempt);
    }

    /** Beneath {@code replaced} or what is set aside, a file has its path in {@code cwd}, or else its whole path. */
    public String relative(Path file) {
        return RawPaths.text((file.startsWith(cwd) ? cwd : Path.of("/")).relativize(file));
    }

    public Path record() {
        return Objects.requireNonNull(replaced.getParent());
    }

    /** Takes what {@link #incoming} cannot. */
    public Path undelivered() {
        return replaced.resolveSibling(JobDirectories.UNDELIVERED).resolve(attemptName());
    }

    public String attemptName() {
        return "attempt-" + attempt;
    }

    /** Whether some job's {@link #incoming} has this name. */
    public static boolean isIncoming(String name) {
        return INCOMING.matcher(name).matches();
    }
}
