package potluck.coordinator.attempt;

import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.Timeline;
import potluck.core.allocation.AllocationEffect;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.Lifecycle;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Event;
import potluck.platform.Causes;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;

/**
 * Feeds events to the {@link Lifecycle} of a job or a step and performs the effects, one at a time. It holds a thread
 * only while it does that. Any thread may call it, and no method blocks.
 */
public final class LifecycleRunner<A extends AttemptRunner> {
    private static final Logger LOG = LoggerFactory.getLogger(LifecycleRunner.class);

    /** Does what differs between a job and a step. It is called on the runner's queue. */
    public interface Owner<A extends AttemptRunner> {
        default void reserve(Event event) {}

        A prepare(Attempt attempt);

        /** Every worker has the files. */
        void prepared(A attempt);

        Running launch(A attempt) throws IOException;

        void timeIsShort();

        /** What it launched is about to be ended, with so long between SIGTERM and SIGKILL. */
        default void ending(Duration grace) {}

        /** Its processes have been told to end. */
        default void collecting(A attempt) {}

        /** Every rank has started. */
        default void allStarted(A attempt) {}

        /** All the attempt's results are in the user's directory. */
        default void resultsSafe() {}

        default void doomed(Outcome outcome) {}

        default void requeued(boolean ran) {}

        /** Nothing follows, so this may block. */
        void ended(Outcome outcome);
    }

    private final Scheduler scheduler;
    private final Lifecycle lifecycle;
    private final JobOutput output;
    private final Timeline timeline;
    private final KeptRecords kept;
    private final Owner<A> owner;
    private final TaskQueue queue;
    // Only the queue touches these.
    private @Nullable A attempt;
    private @Nullable Running running;
    private CompletableFuture<?> mayCollect = CompletableFuture.completedFuture(true);
    private Scheduler.Timer tick = () -> {};
    private long tickAt = Long.MAX_VALUE;

    public LifecycleRunner(Scheduler scheduler, Lifecycle lifecycle, JobContext job, Owner<A> owner) {
        this.scheduler = scheduler;
        this.lifecycle = lifecycle;
        output = job.output();
        timeline = job.timeline();
        kept = job.kept();
        this.owner = owner;
        queue = new TaskQueue(scheduler);
    }

    public void post(AllocationEvent event) {
        enqueue(() -> apply(event));
    }

    /** If {@code task} fails, so does the job. */
    public void enqueue(Scheduler.Task task) {
        queue.add(() -> {
            if (!kept.isLeft()) guarded(task);
        });
    }

    private void guarded(Scheduler.Task task) throws InterruptedException {
        try {
            task.run();
        } catch (IOException | RuntimeException e) {
            if (Causes.isBug(e)) LOG.error("a job failed", e);
            post(new AllocationEvent.Stop(Outcome.failed(Causes.asFailure("cannot run the job", e))));
        }
    }

    /** Only for a task on the queue. */
    public void apply(AllocationEvent event) throws InterruptedException {
        for (AllocationEffect effect : lifecycle.step(event, scheduler.millis())) guarded(() -> perform(effect));
        long deadline = lifecycle.nextDeadlineMillis();
        if (deadline >= tickAt) return;
        tick.cancel();
        tickAt = deadline;
        // The timer's clock stands still during suspend, so a deadline must not be trusted to it for long.
        tick = scheduler.after(
                Duration.ofMillis(Math.min(deadline - scheduler.millis(), 1000)),
                () -> enqueue(() -> {
                    tickAt = Long.MAX_VALUE;
                    apply(new AllocationEvent.Tick());
                }));
    }

    private void perform(AllocationEffect effect) throws IOException {
        if (effect instanceof AllocationEffect.Reserve reserve) owner.reserve(reserve.event());
        else if (effect instanceof AllocationEffect.Prepare prepare) prepare(prepare.attempt());
        else if (effect instanceof AllocationEffect.Requeued requeued) owner.requeued(requeued.ran());
        else if (effect instanceof AllocationEffect.Inform inform) output.inform(inform.line());
        else if (effect instanceof AllocationEffect.Warn warn) output.warn(warn.line());
        else if (effect instanceof AllocationEffect.LauncherWarned launcher) output.launcherWarned(launcher.words());
        else if (effect instanceof AllocationEffect.Doomed doom) owner.doomed(doom.outcome());
        else if (effect instanceof AllocationEffect.TimeIsShort) owner.timeIsShort();
        else if (effect instanceof AllocationEffect.Ended end) finish(end.outcome());
        else performInAttempt(effect, Objects.requireNonNull(attempt));
    }

    private void prepare(Attempt number) {
        timeline.mark("reserve");
        output.clearProgress();
        running = null;
        mayCollect = CompletableFuture.completedFuture(true);
        attempt = owner.prepare(number);
    }

    private void performInAttempt(AllocationEffect effect, A runner) throws IOException {
        if (effect instanceof AllocationEffect.Prepared) {
            runner.finishStaging();
            timeline.mark("stage");
            owner.prepared(runner);
        } else if (effect instanceof AllocationEffect.Launch) running = owner.launch(runner);
        else if (effect instanceof AllocationEffect.Launched) {
            timeline.mark("launch");
            owner.allStarted(runner);
        } else if (effect instanceof AllocationEffect.RetestNetwork) runner.retestNetwork();
        else if (effect instanceof AllocationEffect.SignalRanks signal) {
            if (running != null) running.signal(signal.signal());
        } else if (effect instanceof AllocationEffect.EndStep end)
            endStep(runner, Duration.ofMillis(end.graceMillis()));
        else if (effect instanceof AllocationEffect.Collect) {
            var unused = mayCollect.thenRun(runner::collect);
            owner.collecting(runner);
        } else if (effect instanceof AllocationEffect.Disconnect silent) runner.disconnect(silent.worker());
        else if (effect instanceof AllocationEffect.Deliver) {
            runner.deliver();

            timeline.mark("collect");
        } else if (effect instanceof AllocationEffect.SetAside) runner.setAside();
        else if (effect instanceof AllocationEffect.ResultsSafe) owner.resultsSafe();
        else if (effect instanceof AllocationEffect.CutOff cut) runner.post(cut.loss());
        else if (effect instanceof AllocationEffect.Close close) runner.close(close.doubtNetwork());
        else throw new AssertionError("unhandled effect: " + effect);
    }

    private void endStep(A runner, Duration grace) {
        timeline.mark("run");
        // In this order: with neither a record nor the journal's word of its end, the work would run again.
        owner.ending(grace);
        runner.ending();
        if (running == null) runner.nothingRan();
        else mayCollect = running.end(grace);
    }

    private void finish(Outcome outcome) {
        tick.cancel();
        Outcome told = outcome;
        try {
            if (running != null) told = running.conclude(outcome);
        } finally {
            owner.ended(told);
        }
    }
}
