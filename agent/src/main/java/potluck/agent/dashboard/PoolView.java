package potluck.agent.dashboard;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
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
     * @param state as in {@link JobSummary}, or ended for another node's job, whose outcome stays on that node
     * @param mark picks its letter and colour, once it has started
     * @param lastSeen when it ended, or now
     * @param seenLate whether it came to its state while nobody was looking, and so may be older than it seems
     */
    record Job(
            JobId id,
            String state,
            int n,
            String submitter,
            String command,
            List<JobSummary.Place> nodes,
            @Nullable String reason,
            @Nullable Integer mark,
            long submitted,
            @Nullable Long started,
            long lastSeen,
            boolean seenLate) {

        boolean isUnfinished() {
            return state.equals("waiting") || state.equals("running");
        }

        Job vanished() {
            return new Job(
                    id, "ended", n, submitter, command, nodes, null, mark, submitted, started, lastSeen, seenLate);
        }
    }
}
