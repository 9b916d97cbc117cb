package potluck.coordinator.array;

import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.slots.CheckedJob;
import potluck.coordinator.slots.Earlier;
import potluck.coordinator.slots.JobRun;
import potluck.coordinator.slots.PoolRun;
import potluck.coordinator.slots.PoolRuns;
import potluck.coordinator.steps.HeldSlots;
import potluck.coordinator.steps.OpenScripts;
import potluck.coordinator.steps.SlotUser;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.TaskList;
import potluck.core.allocation.Allocation;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.array.ArrayEffect;
import potluck.core.array.ArrayEvent;
import potluck.core.array.ArrayJob;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.dialect.SlurmPool;
import potluck.platform.state.JobDirectories;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;
import potluck.protocol.local.JobSummary;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.Moment;

/** Feeds events to one {@link ArrayJob} and performs the effects, one at a time. Any thread may call it, and no method blocks. */
public final class ArrayRun implements JobRun {
    private static final int USUAL_RESTARTS = 5;
    private static final int LANE_RETRIES = 1000;
    private static final int NO_TASK = -1;
    private static final Duration PROGRESS_EVERY = Duration.ofMillis(250);
    private static final Duration BUSY_QUEUE = Duration.ofSeconds(30);

    /**
     * What is particular to one array.
     *
     * @param directory the job's own
     * @param earlierLanes how many lanes earlier agents have opened
     * @param goingOn those of them that have outlived their agent
     */
    public record Terms(Path directory, KeptRecords kept, int earlierLanes, List<Earlier> goingOn) {}

    private final Scheduler scheduler;
    private final PoolRuns pool;
    private final CheckedJob job;
    private final JobRequest request;
    private final Terms terms;
    private final Observer observer;
    private final Consumer<JobSummary> forgetHostfile;
    private final ArrayJob array;
    private final TaskQueue queue;
    private final EndedTasks endedTasks;
    private final TaskStarter starter;
    private final TaskRuns runs;
    private final ArrayReport report;
    private final ArrayStatus status;
    private final Moment editsFrom = Moment.now();
    private final Map<Integer, Lane> lanes = new ConcurrentSkipListMap<>();
    // Only the queue touches these.
    private Scheduler.Timer progress = () -> {};
    private boolean launched;

    /** {@code forgetHostfile} takes a lane that has no more use for its hostfile. */
    public ArrayRun(
            Scheduler scheduler,
            PoolRuns pool,
            OpenScripts scripts,
            CheckedJob job,
            Terms terms,
            Consumer<JobSummary> forgetHostfile,
            Observer observer) {
        this.scheduler = scheduler;
        this.pool = pool;
        this.job = job;
        this.terms = terms;
        this.observer = observer;
        this.forgetHostfile = forgetHostfile;
        request = job.request();
        JobSpec spec = request.spec();
        TaskList list = spec.start().taskList().orElseThrow();
        array = new ArrayJob(
                list,
                Math.max(
                        spec.times().savesAndMoves() ? Allocation.MAX_MOVES : USUAL_RESTARTS,
                        spec.times().retries()),
                terms.earlierLanes());
        queue = new TaskQueue(scheduler);
        endedTasks = new EndedTasks(spec.start().detach() ? terms.directory().resolve("ended-tasks") : null);
        endedTasks.replay(event -> array.step(event, scheduler.millis()));
        runs = new TaskRuns(request.script() == null ? null : terms.directory(), scheduler);
        starter = new TaskStarter(job, list, scripts);
        report = new ArrayReport(job.output(), terms.directory().resolve("unfinished-tasks"));
        status = new ArrayStatus(job.newStatus().summary(false), array.tasks().counts());
    }

    @Override
    public void start() {
        enqueue(() -> {
            for (Earlier lane : terms.goingOn())
                apply(new ArrayEvent.GoesOn(
                        terms.kept().read(lane.attempt(), ArrayEffect.Run.class).orElseThrow()));
            apply(new ArrayEvent.Begin());
        });
    }

    @Override
    public boolean recall(String reason, Duration grace) {
        post(new ArrayEvent.Recalled());
        boolean any = false;
        for (Lane lane : lanes.values()) any |= lane.run.recall(reason, grace);
        return any;
    }

    @Override
    public JobSummary summary() {
        return status.summary(
                lanes.values().stream().map(lane -> lane.run.summary()).toList());
    }

    @Override
    public void stop(Outcome outcome) {
        post(new ArrayEvent.Stop(outcome));
    }

    @Override
    public void signal(int number) {
        lanes.values().forEach(lane -> lane.run.signal(number));
    }

    @Override
    public void signal(int task, int number, boolean toScript) {
        enqueue(() -> lanesOf(task).forEach(lane -> lane.slots().signal(number, toScript)));
    }

    @Override
    public boolean requeue(int task) {
        return inTurn(() -> {
            List<Lane> running = lanesOf(task);
            running.forEach(lane -> lane.stopTask(Outcome.REQUEUED));
            return !running.isEmpty();
        });
    }

    /** Blocks for a moment. */
    public void cancel(BitSet tasks, Outcome outcome) {
        inTurn(() -> {
            apply(new ArrayEvent.Cancel(tasks, outcome));
            lanesOf(SlurmPool.WHOLE_JOB).stream()
                    .filter(lane -> tasks.get(lane.task))
                    .forEach(lane -> {
                        // At once, or a restart could run it again.
                        endedTasks.add(lane.task, outcome.status());
                        lane.stopTask(outcome);
                    });
            return true;
        });
    }

    /** Blocks for a moment. */
    public SlurmPool.OpenTasks openTasks() {
        return inTurn(() -> {
            BitSet waiting = array.tasks().waiting();
            return new SlurmPool.OpenTasks(waiting, runs.running(waiting));
        });
    }

    /** Those that run that task, or any. */
    private List<Lane> lanesOf(int task) {
        return lanes.values().stream()
                .filter(lane -> lane.task != NO_TASK && (task == SlurmPool.WHOLE_JOB || lane.task == task))
                .toList();
    }

    private <T> T inTurn(Supplier<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        queue.add(() -> result.complete(work.get()));
        return Futures.within(BUSY_QUEUE, result)
                .orElseThrow(() -> Failure.tryAgain(
                                "job " + request.id() + " does not answer", "it is busy with its tasks", "try again")
                        .exception());
    }

    private void post(ArrayEvent event) {
        enqueue(() -> apply(event));
    }

    private void enqueue(Runnable task) {
        queue.add(() -> {
            if (!terms.kept().isLeft()) task.run();
        });
    }

    private void apply(ArrayEvent event) {
        List<ArrayEffect> effects = array.step(event, scheduler.millis());
        status.counted(array.tasks().counts());
        effects.forEach(this::perform);
    }

    private void perform(ArrayEffect effect) {
        if (effect instanceof ArrayEffect.Open open) open(open.lane());
        else if (effect instanceof ArrayEffect.Withdraw withdraw)
            lane(withdraw.lane()).run.withdraw();
        else if (effect instanceof ArrayEffect.Run run) lane(run.lane()).startTask(run);
        else if (effect instanceof ArrayEffect.Finish finish)
            lane(finish.lane()).slots().finish(Outcome.SUCCESS);
        else if (effect instanceof ArrayEffect.StopLane stop)
            lane(stop.lane()).run.stop(stop.outcome());
        else if (effect instanceof ArrayEffect.Settled settled) onSettled(settled);
        else if (effect instanceof ArrayEffect.Returning returning) endedTasks.addReturning(returning.task());
        else if (effect instanceof ArrayEffect.Failed failed) onFailed(failed);
        else if (effect instanceof ArrayEffect.RunsAgain again) report.runsAgain(again.count(), again.tasks());
        else if (effect instanceof ArrayEffect.Ended end) finish(end.stop());
        else throw new AssertionError("unhandled effect: " + effect);
    }

    private void onSettled(ArrayEffect.Settled settled) {
        endedTasks.add(settled.task(), settled.status());
        if (settled.status() == 0) runs.ended(settled.task(), Outcome.SUCCESS);
    }

    private void onFailed(ArrayEffect.Failed failed) {
        report.failed(failed.task(), failed.outcome());
        runs.ended(failed.task(), failed.outcome());
    }

    private Lane lane(int number) {
        return Objects.requireNonNull(lanes.get(number));
    }

    private void open(int number) {
        Lane lane = new Lane(number);
        lanes.put(number, lane);
        lane.run.start();
    }

    private void noteLaunch() {
        if (launched) return;
        launched = true;
        observer.launched();
        if (request.origin().terminal()) progress = scheduler.every(PROGRESS_EVERY, () -> enqueue(this::showProgress));
    }

    private void showProgress() {
        if (!lanes.isEmpty()) report.progress(array.tasks().counts());
    }

    private void finish(@Nullable Outcome stop) {
        progress.cancel();
        status.ended();
        if (stop != null && !stop.equals(Outcome.SUSPENDED)) runs.endAll(stop);
        job.source().ifRead().ifPresent(submission -> submission.arrayInputs().close());
        observer.ended(report.outcome(array.tasks(), stop));
    }

    /** Turns what happens to one lane's allocation into the array's events. */
    private final class Lane implements Observer, SlotUser {
        private final int number;
        private final PoolRun run;
        // Only the queue touches these.
        private @Nullable HeldSlots held;
        private int task = NO_TASK;
        // What the task is to end with, whatever it does meanwhile.
        private volatile @Nullable Outcome stop;

        Lane(int number) {
            this.number = number;
            JobId id = LaneIds.of(request.id(), number);
            Earlier earlier = terms.goingOn().stream()
                    .filter(lane -> lane.attempt().job().equals(id))
                    .findFirst()
                    .orElse(null);
            run = pool.create(
                    job,
                    new PoolRun.Terms(
                            id,
                            LANE_RETRIES,
                            request.work(Work.Kind.HOLDING).untimed(),
                            terms.directory().resolve(JobDirectories.REPLACED),
                            editsFrom,
                            terms.kept(),
                            earlier),
                    this,
                    this);
        }

        HeldSlots slots() {
            return Objects.requireNonNull(held);
        }

        @Override
        public boolean tellsOfWaiting() {
            return lanes.size() == 1;
        }

        @Override
        public void placed(Attempt attempt, JobSummary before, JobSummary now) {
            forgetHostfile.accept(before);
            job.eligibility().waitForEver();
            status.placed(now);
            post(new ArrayEvent.Placed(number));
        }

        @Override
        public void reserved(Attempt attempt, List<Allotment> allotments, Set<NodeId> workers) {
            observer.reserved(attempt, allotments, workers);
        }

        @Override
        public void released(JobId allocation) {
            observer.released(allocation);
        }

        @Override
        public void resultsSafe() {
            post(new ArrayEvent.FilesSafe(number));
            observer.resultsSafe();
        }

        @Override
        public void start(HeldSlots slots) {
            status.used(run.summary());
            enqueue(() -> {
                held = slots;
                noteLaunch();
                apply(new ArrayEvent.Ready(number));
                askForTask();
            });
        }

        private void askForTask() {
            apply(new ArrayEvent.Idle(
                    number,
                    slots().isOver() || slots().isSaving() || (request.gate().isClosed() && !slots().goesOn()),
                    run.isWanted() || pool.hasOtherWaiting(request.id()),
                    pool.maxRunMillis()));
        }

        void startTask(ArrayEffect.Run order) {
            HeldSlots slots = slots();
            task = order.task().number();
            stop = null;
            runs.started(order.task(), run.summary().nodes());
            scheduler.run(() -> {
                slots.keep(order);
                var unused = starter.start(order.task(), slots)
                        .thenAccept(outcome -> enqueue(() -> onTaskEnded(slots, outcome)));
                Optional.ofNullable(stop).ifPresent(slots::stopTask);
            });
        }

        void stopTask(Outcome outcome) {
            stop = outcome;
            slots().stopTask(outcome);
        }

        private void onTaskEnded(HeldSlots slots, Outcome outcome) {
            // What the lane ends with then decides what becomes of the task.
            if (slots.isOver()) return;
            task = NO_TASK;
            if (stop != null || !slots.isSaving() || slots.isComplete())
                apply(new ArrayEvent.TaskEnded(
                        number, Objects.requireNonNullElse(stop, outcome), keepsFilesElsewhere(slots)));
            askForTask();
        }

        private boolean keepsFilesElsewhere(HeldSlots slots) {
            return request.role() != JobRequest.Role.SLOTS
                    && slots.hosts().stream()
                            .anyMatch(host -> (!host.local() || request.spec().isSandboxed())
                                    && (request.spec().files().isSharedDirectory()
                                            || !request.spec()
                                                    .files()
                                                    .areShownOn(host.runner()
                                                            .workspaceObstacle()
                                                            .isEmpty())));
        }

        @Override
        public void requeued(boolean ran) {
            enqueue(() -> {
                task = NO_TASK;
                apply(new ArrayEvent.Requeued(number));
            });
        }

        @Override
        public void ended(Outcome outcome) {
            forgetHostfile.accept(run.summary());
            enqueue(() -> {
                lanes.remove(number);
                apply(new ArrayEvent.LaneEnded(number, outcome));
            });
        }
    }
}
