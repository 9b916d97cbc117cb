package potluck.protocol.job;

import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;

/**
 * Whose results a worker has. It is also the first frame of a stream of results that come after their attempt is over,
 * which the submitter answers with {@link #WANTED}, or else hangs up.
 *
 * @param keptUnder the attempt whose lease they wait under for the worker's next agent, if the job is kept
 */
public record ResultsLabel(
        NodeId submitter,
        JobId job,
        Attempt attempt,
        @Nullable Attempt keptUnder) {
    public static final char WANTED = 'w';
}
