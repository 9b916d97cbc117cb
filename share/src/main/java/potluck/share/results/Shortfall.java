package potluck.share.results;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.platform.RawPaths;

/** The results that did not reach the user's directory, and where to find them. */
final class Shortfall {
    private static final int MAX_CAUSES = 3;

    private final List<String> causes = new ArrayList<>();
    private final Set<String> remedies = new LinkedHashSet<>();
    private int count;

    /** It is still where the ranks wrote it, and {@code remedy} says where that is. */
    synchronized void missing(String cause, String remedy) {
        stranded(cause);
        remedies.add(remedy);
    }

    /** It is in the user's directory, but not as the ranks meant it. */
    synchronized void misplaced(String cause) {
        missing(
                cause,
                "have each node write files of its own, or run the job without --copy on nodes that can mount your files");
    }

    /** It reached this machine, and is still in a spool. */
    synchronized void stranded(String cause) {
        if (++count <= MAX_CAUSES) causes.add(Text.printable(cause));
    }

    synchronized void keptIn(Path spool) {
        if (count > 0)
            remedies.add("move the files out of " + RawPaths.text(spool) + ", where potluck never deletes them");
    }

    synchronized Optional<Failure> failure() {
        if (count == 0) return Optional.empty();
        String more = count > MAX_CAUSES ? "\nand " + (count - MAX_CAUSES) + " more" : "";
        return Optional.of(Failure.cannot(
                "not all of the job's results were delivered",
                String.join("\n", causes) + more,
                remedies.isEmpty()
                        ? "if you moved the job's directory, look in it for potluck-JOB.incoming-N"
                        : String.join("\n", remedies)));
    }
}
