package potluck.share.content;

import potluck.core.Failure;
import potluck.core.Text;

/** The most that one job sends to its nodes, and that one node sends back. */
public final class SizeLimits {
    /** Files and directories. Their manifest has to fit the agent's small heap. */
    public static final int MAX_FILES = 20_000;

    /** Files and directories that all the nodes of a job send back together. One directory's names must fit the heap. */
    public static final int MAX_RESULTS = 1_000_000;

    public static final long MAX_BYTES = 50_000_000_000L;
    public static final int MAX_MANIFEST_BYTES = 16 << 20;
    public static final int MAX_BUNDLES = 16;

    private SizeLimits() {}

    public static boolean allow(long files, long bytes) {
        return files <= MAX_FILES && bytes <= MAX_BYTES;
    }

    /** Refuses a job that is beyond the limits. */
    public static void require(long files, long bytes) {
        if (allow(files, bytes)) return;
        throw tooLarge(
                        files > MAX_FILES
                                ? "it has more than " + MAX_FILES + " files and directories"
                                : "its files hold more than " + Text.size(MAX_BYTES))
                .exception();
    }

    public static Failure tooLarge(String cause) {
        return Failure.cannot(
                "the job is too large to send",
                cause,
                "name fewer inputs, put small files in an archive, or keep the data on a disk that every node mounts");
    }
}
