package potluck.coordinator.watch;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.collections4.map.LRUMap;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.watch.JobView.FailedTask;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.platform.time.Clock;
import potluck.protocol.local.StepView;

/** What a job's page shows of the steps and tasks that are over. Any thread may call it. */
final class EndedSteps {
    // A browser lets a tab in the background ask only once a minute.
    private static final Duration WANTED_FOR = Duration.ofMinutes(10);
    private static final int MAX_ARRAYS = 200;
    private static final int MAX_FAILED_TASKS = 100;

    private final Clock clock;
    private final Findings findings;
    private final Map<JobId, NavigableMap<Integer, FailedTask>> failedTasks = new LRUMap<>(MAX_ARRAYS, 1);
    private volatile long wantedUntilMillis = Long.MIN_VALUE;

    EndedSteps(Clock clock, Findings findings) {
        this.clock = clock;
        this.findings = findings;
    }

    void pageIsOpen() {
        wantedUntilMillis = clock.millis() + WANTED_FOR.toMillis();
    }

    /** A step's last figures cost a question to each of its hosts, which is spared while nobody has a page open. */
    boolean areWanted() {
        return clock.millis() < wantedUntilMillis;
    }

    /** A task that has failed is more worth a look than the later ones that succeed. */
    void keep(JobId job, StepView step, Outcome outcome) {
        if (outcome.status() != 0 || failedTasksOf(job).isEmpty()) findings.saveLastStep(job, step);
    }

    Optional<StepView> lastOf(JobId job) {
        return findings.lastStep(job);
    }

    synchronized void taskStarted(JobId job, int task) {
        NavigableMap<Integer, FailedTask> failed = failedTasks.get(job);
        if (failed != null) failed.remove(task);
    }

    synchronized void taskEnded(JobId job, int task, Outcome outcome) {
        Failure failure = failureOf(outcome);
        if (failure == null) return;
        NavigableMap<Integer, FailedTask> failed = failedTasks.computeIfAbsent(job, any -> new TreeMap<>());
        failed.put(task, new FailedTask(task, failure.problem()));
        if (failed.size() > MAX_FAILED_TASKS) failed.pollLastEntry();
    }

    /** A task that was cancelled has not failed, and one that has lost its node or saved itself runs again. */
    private static @Nullable Failure failureOf(Outcome outcome) {
        boolean runsAgain = outcome.status() == ExitStatus.TRY_AGAIN && !outcome.isOwnStatus();
        return outcome.state().equals("failed") && !runsAgain ? outcome.failure() : null;
    }

    /** The lowest numbers first. */
    synchronized List<FailedTask> failedTasksOf(JobId job) {
        NavigableMap<Integer, FailedTask> failed = failedTasks.get(job);
        return failed == null ? List.of() : List.copyOf(failed.values());
    }
}
