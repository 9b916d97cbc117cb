package potluck.agent.job.attempt;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.agent.job.plan.ProgramNeeds;
import potluck.agent.job.plan.StepPlan;
import potluck.core.allocation.Work;
import potluck.protocol.job.JobProtocol;
import potluck.share.content.JobTicket;
import potluck.share.store.Snapshot;

/**
 * A step whose ranks have all started and outlive their agents, with all that a later agent must know to attach to it.
 *
 * @param boot tells this start of the machine from others
 * @param launchedAtMillis by the machine's clock
 * @param editsFromNanos since 1970: a file of the user's that changes after this is never replaced
 */
public record RunningStep(
        StepPlan plan,
        Staged files,
        Work work,
        ProgramNeeds needs,
        String boot,
        long launchedAtMillis,
        long editsFromNanos) {
    /**
     * What the step's workers were given.
     *
     * @param orders those of the plan's remote hosts, in their order
     * @param originals the user's files that travelled, as they were
     */
    public record Staged(
            List<JobProtocol.Order> orders,
            JobTicket ticket,
            Path hostfile,
            Map<String, Snapshot.Original> originals) {}
}
