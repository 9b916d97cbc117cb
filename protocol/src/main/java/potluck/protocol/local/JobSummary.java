package potluck.protocol.local;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.core.array.TaskCounts;

/**
 * A row of {@code jobs}, and the record that a job leaves.
 *
 * @param state waiting, running, idle (an {@code alloc} with no step running), done, failed or cancelled
 * @param command shortened, since every member may see it
 * @param network direct or overlay, once the job has one
 * @param reason what the job waits for
 * @param submitted when, by the submitter's clock, in milliseconds since 1970; for display only
 * @param attempt how many times it has been run again
 */
public record JobSummary(
        JobId id,
        String state,
        int n,
        String submitter,
        String user,
        String command,
        @Nullable Integer exitCode,
        @Nullable String hostfile,
        List<Place> nodes,
        @Nullable String network,
        @Nullable String reason,
        @Nullable Failure failure,
        long submitted,
        @Nullable Long started,
        @Nullable Long ended,
        @Nullable String name,
        int attempt,
        @Nullable TaskCounts tasks) {

    // How the reason of a job begins that does not look for slots yet.
    public static final String IS_HELD = "is held";
    public static final String BEGINS_AT = "is to begin at ";
    public static final String STARTS_WHEN = "is to start when ";

    /** The job's part on one node. {@code files} is local, nfs, staged or live. */
    public record Place(String name, int slots, String files) {}

    public boolean hasEnded() {
        return exitCode != null;
    }

    /** As its submitter shows a job that another node coordinates. It is not over, and its hostfile is not here. */
    public JobSummary seenFrom(String node, @Nullable String waitsFor) {
        return new JobSummary(
                id,
                hasEnded() ? "running" : state,
                n,
                node,
                user,
                command,
                null,
                null,
                nodes,
                network,
                waitsFor == null ? reason : waitsFor,
                null,
                submitted,
                started,
                ended,
                name,
                attempt,
                tasks);
    }

    public JobSummary ended(Outcome outcome, long at) {
        return new JobSummary(
                id,
                outcome.state(),
                n,
                submitter,
                user,
                command,
                outcome.status(),
                hostfile,
                nodes,
                network,
                null,
                outcome.failure(),
                submitted,
                started,
                at,
                name,
                attempt,
                tasks == null ? null : tasks.atRest());
    }
}
