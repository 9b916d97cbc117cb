package potluck.coordinator.attempt;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.kept.KeptWork;
import potluck.coordinator.plan.Host;
import potluck.coordinator.watch.Watches;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.reservation.Attempt;
import potluck.platform.time.Scheduler;

/** Begins attempts, and keeps the parts of this node that they need out of their jobs' sight. */
public final class Attempts {
    private final Scheduler scheduler;
    private final Preparer preparer;
    private final OwnSites local;
    private final Watches watches;
    private final RankQuestions questions;

    public Attempts(Scheduler scheduler, Preparer preparer, OwnSites local, Watches watches, RankQuestions questions) {
        this.watches = watches;
        this.questions = questions;
        this.scheduler = scheduler;
        this.preparer = preparer;
        this.local = local;
    }

    /** Returns at once. What comes of it goes to the job as events. With {@code running}, its ranks have outlived an earlier agent. */
    public AllocationRunner begin(
            JobContext job,
            Attempt attempt,
            List<Host> hosts,
            Workspaces.Destination results,
            long patienceMillis,
            @Nullable KeptWork running) {
        AllocationRunner runner =
                new AllocationRunner(scheduler, preparer, local, watches, questions, job, attempt, running);
        runner.prepare(hosts, results, patienceMillis);
        return runner;
    }
}
