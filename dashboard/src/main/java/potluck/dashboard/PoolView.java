package potluck.dashboard;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.array.TaskCounts;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.NodeSummary;

/** All that the page shows. Every time is by this node's clock, in milliseconds since 1970. */
record PoolView(
        String pool,
        long now,
        List<NodeSummary> nodes,
        List<Job> jobs,
        @Nullable DoctorReport doctor) {
    /**
     * @param state as in {@link JobSummary}, or ended if the job's node left the pool without telling its outcome
     * @param mark picks its letter and colour, once it has started
     * @param lastSeen when it ended, or now
     * @param seenLate whether it came to its state while nobody was looking, and so may be older than it seems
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
            @Nullable Integer mark,
            long submitted,
            @Nullable Long started,
            long lastSeen,
            boolean seenLate,
            @Nullable Integer exitCode,
            boolean silent) {

        boolean isUnfinished() {
            return state.equals("waiting") || state.equals("running") || state.equals("idle");
        }

        Job vanished() {
            return new Job(
                    id, "ended", n, submitter, command, name, tasks, nodes, null, mark, submitted, started, lastSeen,
                    seenLate, null, false);
        }

        Job unanswered(long now) {
            return new Job(
                    id, state, n, submitter, command, name, tasks, nodes, reason, mark, submitted, started, now,
                    seenLate, null, true);
        }
    }
}
