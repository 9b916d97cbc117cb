package potluck.dashboard;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.array.TaskCounts;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.NodeSummary;

/**
 * All that the page shows of the pool. Every time is by this node's clock, in milliseconds since 1970.
 *
 * @param closed whether only the owner and the staff may submit jobs
 * @param offers the newest first
 */
record PoolView(
        String pool,
        long now,
        boolean closed,
        List<Offer> offers,
        List<NodeSummary> nodes,
        List<Job> jobs,
        @Nullable DoctorReport doctor) {
    /** It is {@code served} while the node that has all of its files is in the pool. */
    record Offer(String name, String arch, boolean served) {}

    /** Why this node may look into a job. */
    enum Access {
        OWN,
        SHOWN
    }

    /**
     * @param state as in {@link JobSummary}, or ended if the job's node left the pool without telling its outcome
     * @param restarts how many times it has been run again
     * @param mark picks its letter and colour, from its first start on
     * @param lastSeen when it ended, or now
     * @param silent whether its node does not answer, so that the state is the last one known
     */
    record Job(
            JobId id,
            String state,
            int n,
            String submitter,
            String command,
            @Nullable String name,
            @Nullable TaskCounts tasks,
            List<JobSummary.Place> nodes,
            @Nullable String reason,
            int restarts,
            @Nullable Access access,
            @Nullable Integer mark,
            long submitted,
            @Nullable Long started,
            long lastSeen,
            @Nullable Integer exitCode,
            boolean silent) {

        boolean isUnfinished() {
            return state.equals("waiting") || state.equals("running") || state.equals("idle");
        }

        Job vanished() {
            return unlisted("ended", null, null, lastSeen, false);
        }

        Job unanswered(long now) {
            return unlisted(state, reason, access, now, true);
        }

        /** As it was last listed, but for who may look into it now. */
        Job with(@Nullable Access newAccess) {
            return new Job(
                    id, state, n, submitter, command, name, tasks, nodes, reason, restarts, newAccess, mark, submitted,
                    started, lastSeen, exitCode, silent);
        }

        private Job unlisted(
                String newState, @Nullable String newReason, @Nullable Access newAccess, long seen, boolean isSilent) {
            return new Job(
                    id, newState, n, submitter, command, name, tasks, nodes, newReason, restarts, newAccess, mark,
                    submitted, started, seen, null, isSilent);
        }
    }
}
