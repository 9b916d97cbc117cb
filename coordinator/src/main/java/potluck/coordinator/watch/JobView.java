package potluck.coordinator.watch;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.StepView;

/**
 * What the page of one job shows. It is for the job's submitter, and for those that the job is shown to.
 *
 * @param summary has the job's failure, and times by its submitter's clock
 * @param step one that runs: a deadlocked one, or else the oldest. While none runs, it is the last that was kept.
 * @param runningSteps does not count scripts
 * @param scriptRuns whether the job has a script that is running, with or without a step
 * @param failedTasks the first few tasks of an array that have failed
 */
public record JobView(
        JobSummary summary,
        @Nullable StepView step,
        int runningSteps,
        boolean scriptRuns,
        List<FailedTask> failedTasks) {
    public record FailedTask(int task, String problem) {}
}
