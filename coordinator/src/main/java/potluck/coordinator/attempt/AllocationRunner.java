package potluck.coordinator.attempt;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.image.ConfinedRoot;
import potluck.coordinator.kept.KeptAllocation;
import potluck.coordinator.kept.KeptFiles;
import potluck.coordinator.kept.KeptStep;
import potluck.coordinator.kept.KeptWork;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.ProgramNeeds;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.watch.StepWatch;
import potluck.coordinator.watch.Watches;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.platform.time.Scheduler;
import potluck.share.content.Moment;
import potluck.share.serving.ServedFiles;

/** An attempt that has slots, a network and workers of its own. It lends all that to steps. */
public final class AllocationRunner extends AttemptRunner {

    private final Preparer preparer;
    private final OwnSites local;
    private final Watches watches;
    private final RankQuestions questions;

    private final @Nullable KeptWork running;
    private final CompletableFuture<StepFiles> stepFiles = new CompletableFuture<>();

    /** {@code running} is null unless the attempt has outlived an earlier agent. */
    AllocationRunner(
            Scheduler scheduler,
            Preparer preparer,
            OwnSites local,
            Watches watches,
            RankQuestions questions,
            JobContext job,
            Attempt attempt,
            @Nullable KeptWork running) {
        super(scheduler, job, attempt);
        this.preparer = preparer;
        this.local = local;
        this.watches = watches;
        this.questions = questions;

        this.running = running;
    }

    void prepare(List<Host> hosts, Workspaces.Destination results, long patienceMillis) {
        resources.add(() -> local.release(attempt()));
        if (patienceMillis > 0) resources.add(() -> local.discard(attempt()));
        KeptFiles files = running == null ? null : running.allocation().files();
        // A script starts steps that have yet to be planned.
        boolean isScript = job.source().request().role() == JobRequest.Role.SLOTS;
        prepareBy(() -> {
            Optional<Preparer.Prepared> found = running != null && files != null && !isScript
                    ? Optional.of(preparer.resume(
                            job, running.allocation(), files, results, patienceMillis, resources, this::post))
                    : preparer.prepare(job, attempt(), hosts, results, patienceMillis, running, resources, this::post);
            found.ifPresent(ready -> {
                stepFiles.complete(resources.add(new StepFiles(preparer, job, ready, results)));
                use(ready);
            });
        });
    }

    /**
     * A step on some of this attempt's slots. Returns at once; what comes of it goes to {@code step} as events.
     *
     * @param earlier null unless it has outlived an earlier agent
     */
    public StepAttempt beginStep(
            JobContext step, Attempt id, int number, List<Host> hosts, @Nullable KeptStep earlier) {
        StepAttempt runner = new StepAttempt(scheduler, local, watches, questions, step, id, number, earlier);
        runner.prepareBy(() -> {
            StepFiles files = stepFiles.join();
            if (earlier == null) files.prepare(step, id, hosts, runner.editsFrom, runner.resources, runner::use);
            else runner.use(files.resume(step, earlier, runner.resources));
        });
        return runner;
    }

    @Override
    Optional<ServedFiles> served() {
        return prepared().connected().files().ifServed();
    }

    /** This machine as the worker that runs {@code script} may know it. It may block. */
    public ConfinedRoot confine(Submission script) {
        return preparer.confine(script, prepared().connected().files().rights().permissions());
    }

    /** The job has read more input than another attempt could be given. */
    public void inputSpent() {
        job.events().accept(new AllocationEvent.InputSpent());
    }

    /** The running step of its job that has most to say if time runs out now. */
    public Optional<StepWatch> stepToExplain() {
        return watches.toExplain(job.source().request().id());
    }

    /** Whether a later agent can take up these slots. */
    public boolean outlivesAgent() {
        return kept().isKeeping() && prepared().connected().survival().isKept();
    }

    /** Writes down what that agent must know. Call this before anything is launched. */
    public void keep(Work work, ProgramNeeds needs, Moment edits) {
        StagedWorkers staged = prepared().staged();
        if (!outlivesAgent()) return;
        kept().write(
                        attempt(),
                        new KeptAllocation(
                                attempt(),
                                layout(),
                                work,
                                needs,
                                layout().self().machine().kernel(),
                                scheduler.millis(),
                                edits.wallNanos(),
                                staged.asKept(),
                                prepared().connected().network().overlay()));
    }
}
