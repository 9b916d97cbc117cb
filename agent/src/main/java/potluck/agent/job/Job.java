package potluck.agent.job;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.agent.job.attempt.AttemptRunner;
import potluck.agent.job.attempt.Attempts;
import potluck.agent.job.attempt.JobContext;
import potluck.agent.job.output.JobLog;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.output.Timeline;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.plan.Layout;
import potluck.agent.job.plan.Submission;
import potluck.agent.job.workspace.Workspaces;
import potluck.agent.mpi.Installation;
import potluck.core.Text;
import potluck.core.allocation.Allocation;
import potluck.core.allocation.AllocationEffect;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Event;
import potluck.core.reservation.WaitReason;
import potluck.platform.Causes;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.RunOptions;
import potluck.share.content.Moment;

/**
 * One of this node's unfinished jobs. It feeds events to the job's {@link Allocation} and performs the effects, one at a
 * time. It holds a thread only while it does that. Any thread may call it, and no method blocks.
 */
public final class Job {
    private static final Logger LOG = LoggerFactory.getLogger(Job.class);

    private final Scheduler scheduler;
    private final Consumer<Event> reservations;
    private final Attempts attempts;
    private final JobRecords records;
    private final JobContext context;
    private final JobRequest request;
    private final JobStatus status;
    private final Eligibility eligibility;
    private final JobRecruits recruits;
    private final JobWait wait;
    private final Allocation allocation;
    private final TaskQueue queue;
    private final CompletableFuture<JobSummary> ended = new CompletableFuture<>();
    private final AtomicBoolean poolChanged = new AtomicBoolean();
    private volatile boolean stopping;

    // Only the queue touches these.
    private Moment editsFrom = Moment.now();
    private List<Host> hosts = List.of();
    private @Nullable AttemptRunner attempt;
    private Scheduler.Timer brevity = () -> {};
    private Scheduler.Timer tick = () -> {};
    private long tickAt = Long.MAX_VALUE;
    private boolean warned;

    Job(Scheduler scheduler, Consumer<Event> reservations, Attempts attempts, JobRecords records, CheckedJob job) {
        this.scheduler = scheduler;
        this.reservations = reservations;
        this.attempts = attempts;
        this.records = records;
        context = new JobContext(job.submission(), job.caller(), job.output(), job.timeline(), this::post);
        request = job.submission().request();
        status = job.status();
        eligibility = job.eligibility();
        recruits = job.recruits();
        wait = new JobWait(request, eligibility, recruits, status, job.output());
        RunOptions options = request.options();
        allocation = new Allocation(
                new Allocation.Terms(
                        request.id(),
                        eligibility.self(),
                        options.retries,
                        options.time == null ? 0 : options.time.toMillis()),
                eligibility);
        queue = new TaskQueue(scheduler);
    }

    public JobSummary summary() {
        return ended.isDone() ? ended.join() : status.summary();
    }

    /** Completes when the job's record is written, and all that it had to say is sent. */
    public CompletableFuture<JobSummary> ended() {
        return ended;
    }

    JobLog log() {
        return context.output().log();
    }

    void start() {
        Submission submission = context.submission();
        Installation mpi = submission.inspection().mpi();
        context.output().detail("job " + request.id() + ", with " + (mpi == null ? "no MPI" : mpi.describe()));
        eligibility.unknownNames().forEach(context.output()::inform);
        enqueue(() -> {
            apply(new AllocationEvent.AddStep(submission.launcher().isPresent(), true));
            beginWaiting();
        });
    }

    /** The first request to stop decides the outcome. */
    public void stop(Outcome outcome) {
        stopping = true;
        post(new AllocationEvent.Stop(outcome));
    }

    public void signal(int number) {
        post(new AllocationEvent.Signal(number));
    }

    void poolChanged() {
        if (poolChanged.getAndSet(true)) return;
        enqueue(() -> {
            poolChanged.set(false);
            if (!allocation.isWaiting() || stopping) return;
            wait.poolChanged().ifPresent(this::stop);
            apply(new AllocationEvent.PoolChanged());
        });
    }

    void waiting(WaitReason reason) {
        whileWaiting(() -> wait.because(reason));
    }

    void gaveUp(WaitReason reason) {
        whileWaiting(() -> apply(new AllocationEvent.Stop(Outcome.failed(wait.gaveUp(reason)))));
    }

    /** {@code placed} is empty if a node has just left the pool. */
    void reserved(Attempt number, List<Host> placed, long maxRunMillis) {
        whileWaiting(() -> {
            hosts = placed;
            apply(new AllocationEvent.Reserved(number, eligibility.place(placed), maxRunMillis));
        });
    }

    void post(AllocationEvent event) {
        enqueue(() -> apply(event));
    }

    private void whileWaiting(Scheduler.Task task) {
        enqueue(() -> {
            if (allocation.isWaiting()) task.run();
        });
    }

    private void enqueue(Scheduler.Task task) {
        queue.add(() -> guarded(task));
    }

    private void guarded(Scheduler.Task task) throws InterruptedException {
        try {
            task.run();
        } catch (IOException | RuntimeException e) {
            if (Causes.isBug(e)) LOG.error("job {} failed", request.id(), e);
            stop(Outcome.failed(Causes.asFailure("cannot run the job", e)));
        }
    }

    private void apply(AllocationEvent event) throws InterruptedException {
        for (AllocationEffect effect : allocation.step(event, scheduler.millis())) guarded(() -> perform(effect));
        long deadline = allocation.nextDeadlineMillis();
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

    private void perform(AllocationEffect effect) {
        JobOutput output = context.output();
        if (effect instanceof AllocationEffect.Reserve reserve) reservations.accept(reserve.event());
        else if (effect instanceof AllocationEffect.Prepare prepare) prepare(prepare.attempt());
        else if (effect instanceof AllocationEffect.Requeued requeued) requeue(requeued.ran());
        else if (effect instanceof AllocationEffect.Inform inform) output.inform(inform.line());
        else if (effect instanceof AllocationEffect.Warn warn) output.warn(warn.line());
        else if (effect instanceof AllocationEffect.Ended end) finish(end.outcome());
        else if (effect instanceof AllocationEffect.LauncherWarned launcher) {
            if (!request.options().showsLauncher()) output.fromLauncher(launcher.words() + "\n");
        } else performInAttempt(effect, Objects.requireNonNull(attempt));
    }

    private void performInAttempt(AllocationEffect effect, AttemptRunner runner) {
        Timeline timeline = context.timeline();
        if (effect instanceof AllocationEffect.Prepared) announce(runner);
        else if (effect instanceof AllocationEffect.Launch launch) {
            runner.launch(launch.step());
            records.save(status.summary());
        } else if (effect instanceof AllocationEffect.Launched) timeline.mark("launch");
        else if (effect instanceof AllocationEffect.RetestNetwork) runner.retestNetwork();
        else if (effect instanceof AllocationEffect.SignalRanks signal) runner.signal(signal.step(), signal.signal());
        else if (effect instanceof AllocationEffect.EndStep end) {
            timeline.mark("run");
            runner.endStep(end.step(), Duration.ofMillis(end.graceMillis()));
        } else if (effect instanceof AllocationEffect.Collect) runner.collect();
        else if (effect instanceof AllocationEffect.Disconnect silent) runner.disconnect(silent.worker());
        else if (effect instanceof AllocationEffect.Deliver) {
            runner.deliver();
            timeline.mark("collect");
        } else if (effect instanceof AllocationEffect.SetAside) runner.setAside();
        else if (effect instanceof AllocationEffect.Close close) runner.close(close.doubtNetwork());
        else throw new AssertionError("unhandled effect: " + effect);
    }

    private void beginWaiting() {
        wait.begin();
        brevity = scheduler.after(JobWait.BRIEF, () -> whileWaiting(wait::noLongerBrief));
        poolChanged();
    }

    private void prepare(Attempt number) {
        brevity.cancel();
        context.timeline().mark("reserve");
        context.output().clearProgress();
        records.forgetHostfile(status.summary());
        status.runsOn(hosts, null, worker -> request.options().isLive() ? "live" : "staged");
        Workspaces.Destination results =
                new Workspaces.Destination(request.invocation().directory(), records.replaced(request.id()), editsFrom);
        attempt = attempts.begin(context, number, hosts, results);
        records.journal(request.id())
                .append(new JobJournal.Placed(
                        number.number(),
                        status.summary().nodes().stream()
                                .map(JobSummary.Place::name)
                                .toList()));
    }

    private void announce(AttemptRunner runner) {
        runner.finishStaging();
        context.timeline().mark("stage");
        status.runsOn(hosts, runner.hostfile().toString(), runner::filesOn);
        Layout layout = runner.layout();
        status.usesOverlay(layout.overlay());
        JobOutput output = context.output();
        String line = "running " + Text.count(layout.launch().ranks(), "rank") + " on " + layout.describe();
        if (wait.wasTold()) output.inform(line);
        else output.detail(line);
        if (warned || layout.remoteHosts().isEmpty()) return;
        warned = true;
        for (String path : runner.stayBehind())
            output.warn("warning: " + path + " does not travel to other nodes; if ranks there need it, add --input "
                    + Text.shellWord(path));
    }

    private void requeue(boolean ran) {
        // What the lost attempt wrote is no edit of the user's.
        if (ran) editsFrom = Moment.now();
        status.requeued();
        records.journal(request.id()).append(new JobJournal.Requeued());
        beginWaiting();
    }

    /** The allocation takes no more events, so this may wait for the batch system, and for the user to read. */
    private void finish(Outcome outcome) {
        brevity.cancel();
        tick.cancel();
        JobOutput output = context.output();
        JobSummary last = status.summary().ended(outcome, System.currentTimeMillis());
        try {
            output.clearProgress();
            if (recruits.dismiss(outcome)) context.timeline().mark("dismiss");
            output.detail("time: " + context.timeline());
            output.say(outcome.render(request.options().quiet));
            output.close();
            records.finish(last);
        } finally {
            ended.complete(last);
        }
    }
}
