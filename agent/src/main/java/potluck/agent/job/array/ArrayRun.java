package potluck.agent.job.array;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.slots.CheckedJob;
import potluck.agent.job.slots.Eligibility;
import potluck.agent.job.slots.JobRun;
import potluck.agent.job.slots.PoolRun;
import potluck.agent.job.slots.PoolRuns;
import potluck.agent.job.steps.HeldSlots;
import potluck.agent.job.steps.OpenScripts;
import potluck.agent.job.steps.SlotUser;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.TaskList;
import potluck.core.allocation.Allocation;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.platform.state.JobDirectories;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.JobSummary;
import potluck.share.content.Moment;

/**
 * One array. Its tasks run in lanes: each is an allocation of one task's size, which runs task after task until its
 * turn is over. One more lane always waits for slots, so the array spreads to whichever are free, and queues behind
 * other jobs like any newcomer. Any thread may call it, and no method blocks.
 */
public final class ArrayRun implements JobRun {
    private static final String LANE = "-t";
    private static final int USUAL_RESTARTS = 5;
    private static final int LANE_RETRIES = 1000;
    private static final Duration PROGRESS_EVERY = Duration.ofMillis(250);
    // Without it, two arrays that share a pool would spend their time handing slots to each other.
    private static final long SHORTEST_TURN_MILLIS = 500;
    private static final int TURNS_IN_POLICY_LIMIT = 10;

    private enum State {
        WAITING,
        STAGING,
        RUNNING,
        CLOSING
    }

    private final Scheduler scheduler;
    private final PoolRuns pool;
    private final CheckedJob job;
    private final JobRequest request;
    private final Observer observer;
    private final Path replaced;
    private final Consumer<JobSummary> forgetHostfile;
    private final int atOnce;
    private final ArrayTasks tasks;
    private final EndedTasks endedTasks;
    private final TaskStarter starter;
    private final ArrayReport report;
    private final Moment editsFrom = Moment.now();
    private final Set<Lane> lanes = new LinkedHashSet<>();
    private final Map<String, JobSummary.Place> used = new LinkedHashMap<>();
    private Scheduler.Timer progress = () -> {};
    private @Nullable Outcome stop;
    private @Nullable Long started;
    private @Nullable String network;
    private int opened;
    private boolean launched;
    private boolean recalled;
    private boolean ended;

    /** {@code directory} is the job's own. {@code forgetHostfile} takes a lane that has no more use for its hostfile. */
    public ArrayRun(
            Scheduler scheduler,
            PoolRuns pool,
            OpenScripts scripts,
            CheckedJob job,
            TaskList list,
            Path directory,
            Consumer<JobSummary> forgetHostfile,
            int earlierLanes,
            Observer observer) {
        opened = earlierLanes;
        this.scheduler = scheduler;
        this.pool = pool;
        this.job = job;
        this.observer = observer;
        this.forgetHostfile = forgetHostfile;
        request = job.submission().request();
        replaced = directory.resolve(JobDirectories.REPLACED);
        atOnce = list.atOnce();
        tasks = new ArrayTasks(
                list,
                Math.max(
                        request.spec().times().savesAndMoves() ? Allocation.MAX_MOVES : USUAL_RESTARTS,
                        request.spec().times().retries()));
        endedTasks = new EndedTasks(request.spec().start().detach() ? directory.resolve("ended-tasks") : null);
        endedTasks.replay(tasks);
        starter = new TaskStarter(job, list, scripts);
        report = new ArrayReport(job.output(), directory.resolve("unfinished-tasks"));
    }

    /** How many lanes an array has had, if it has had the one with this id. */
    public static int lanesUpTo(JobId lane) {
        String[] parts = lane.value().split(LANE, 2);
        return parts.length == 2 ? Integer.parseInt(parts[1]) + 1 : 0;
    }

    @Override
    public synchronized boolean recall(String reason, Duration grace) {
        recalled = true;
        boolean any = false;
        for (Lane lane : lanes) any |= lane.run.recall(reason, grace);
        return any;
    }

    @Override
    public synchronized void start() {
        if (request.origin().terminal()) progress = scheduler.every(PROGRESS_EVERY, this::showProgress);
        adjust();
    }

    private synchronized void showProgress() {
        if (launched && !ended) report.progress(tasks.counts());
    }

    @Override
    public synchronized JobSummary summary() {
        JobSummary plain = job.newStatus().summary(false);
        List<JobSummary> ofLanes =
                lanes.stream().map(lane -> lane.run.summary()).toList();
        Map<String, JobSummary.Place> places = new LinkedHashMap<>(ended ? used : Map.of());
        ofLanes.forEach(lane -> lane.nodes().forEach(place -> places.merge(place.name(), place, ArrayRun::sum)));
        boolean waits = places.isEmpty();
        return new JobSummary(
                plain.id(),
                waits ? "waiting" : "running",
                plain.n(),
                plain.submitter(),
                plain.user(),
                plain.command(),
                null,
                null,
                List.copyOf(places.values()),
                network,
                waits
                        ? ofLanes.stream()
                                .map(JobSummary::reason)
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElse(null)
                        : null,
                null,
                plain.submitted(),
                started,
                null,
                plain.name(),
                0,
                tasks.counts());
    }

    private static JobSummary.Place sum(JobSummary.Place one, JobSummary.Place other) {
        return new JobSummary.Place(one.name(), one.slots() + other.slots(), one.files());
    }

    @Override
    public synchronized void stop(Outcome outcome) {
        if (stop != null || ended) return;
        stop = outcome;
        lanes.forEach(lane -> lane.run.stop(outcome));
        adjust();
    }

    @Override
    public synchronized void signal(int number) {
        lanes.forEach(lane -> lane.run.signal(number));
    }

    private long count(State state) {
        return lanes.stream().filter(lane -> lane.state == state).count();
    }

    /** Has one lane wait for slots for as long as there is a task for it, and ends the array with its last lane. */
    private void adjust() {
        long staging = count(State.STAGING);
        boolean wantsMore = stop == null && tasks.waiting() > staging && staging + count(State.RUNNING) < atOnce;
        boolean hasOne = false;
        for (Lane lane : lanes) {
            if (lane.state != State.WAITING) continue;
            if (wantsMore && !hasOne) hasOne = true;
            else lane.withdraw();
        }
        if (wantsMore && !hasOne) {
            Lane lane = new Lane(new JobId(request.id() + LANE + opened++));
            lanes.add(lane);
            lane.run.start();
        }
        if (!lanes.isEmpty() || ended) return;
        ended = true;
        progress.cancel();
        Outcome outcome = report.outcome(tasks, stop);
        scheduler.run(() -> {
            job.submission().arrayInputs().close();
            observer.ended(outcome);
        });
    }

    /** The array's lock guards it. */
    private final class Lane implements Observer, SlotUser {
        private final PoolRun run;
        // Those that have succeeded, but whose files are still on another node.
        private final List<Integer> undelivered = new ArrayList<>();
        private State state = State.WAITING;
        private int current = -1;
        private int tasksThisTurn;
        private long turnBegan;

        Lane(JobId id) {
            Work holding = request.work(Work.Kind.HOLDING).untimed();
            run = pool.create(job, new PoolRun.Terms(id, LANE_RETRIES, holding, replaced, editsFrom, null), this, this);
        }

        void withdraw() {
            state = State.CLOSING;
            run.withdraw();
        }

        @Override
        public boolean tellsOfWaiting() {
            synchronized (ArrayRun.this) {
                return lanes.size() == 1;
            }
        }

        @Override
        public void placed(Attempt attempt, JobSummary before, JobSummary now) {
            forgetHostfile.accept(before);
            job.eligibility().waitForEver();
            synchronized (ArrayRun.this) {
                if (state == State.WAITING) state = State.STAGING;
                if (started == null) started = now.started();
                adjust();
            }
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
            synchronized (ArrayRun.this) {
                undelivered.forEach(task -> endedTasks.add(task, 0));
                undelivered.clear();
            }
            observer.resultsSafe();
        }

        /** Puts back the tasks that have succeeded in vain, and gives them. */
        private BitSet repeatUndelivered() {
            BitSet again = new BitSet();
            undelivered.forEach(again::set);
            undelivered.forEach(tasks::repeat);
            undelivered.clear();
            return again;
        }

        @Override
        public void start(HeldSlots slots) {
            boolean isFirst;
            synchronized (ArrayRun.this) {
                isFirst = !launched;
                launched = true;
                network = run.summary().network();
                run.summary().nodes().forEach(place -> used.put(place.name(), place));
                if (state == State.STAGING) state = State.RUNNING;
                tasksThisTurn = 0;
                turnBegan = scheduler.millis();
            }
            if (isFirst) observer.launched();
            next(slots);
        }

        private boolean turnIsOver() {
            if (tasksThisTurn == 0) return false;
            long spent = scheduler.millis() - turnBegan;
            long policy = pool.maxRunMillis();
            return spent
                            >= Math.min(
                                    Eligibility.LONGEST_TURN.toMillis(),
                                    policy == 0 ? Long.MAX_VALUE : policy / TURNS_IN_POLICY_LIMIT)
                    || (spent >= SHORTEST_TURN_MILLIS && (run.isWanted() || pool.hasOtherWaiting(request.id())));
        }

        private void next(HeldSlots slots) {
            Optional<ArrayTasks.Task> task;
            synchronized (ArrayRun.this) {
                task = state != State.RUNNING || stop != null || slots.isOver() || slots.isSaving() || turnIsOver()
                        ? Optional.empty()
                        : tasks.take();
                if (task.isPresent()) {
                    current = task.get().number();
                    tasksThisTurn++;
                } else if (state == State.RUNNING) {
                    state = State.CLOSING;
                }
                if (task.isEmpty() || tasks.waiting() == 0) adjust();
            }
            if (task.isEmpty()) slots.finish(Outcome.SUCCESS);
            else
                scheduler.run(() -> {
                    var unused = starter.start(task.get(), slots).thenAccept(outcome -> onTaskEnded(slots, outcome));
                });
        }

        private void onTaskEnded(HeldSlots slots, Outcome outcome) {
            synchronized (ArrayRun.this) {
                // What the lane ends with then decides what becomes of the task.
                if (slots.isOver()) return;
                if (!slots.isSaving() || slots.isComplete()) settle(slots, outcome);
            }
            next(slots);
        }

        private void settle(HeldSlots slots, Outcome outcome) {
            int task = current;
            current = -1;
            boolean hasSaved = outcome.equals(Outcome.SAVED);
            if (hasSaved && tasks.lost(task, outcome)) return;
            if (!hasSaved) tasks.ended(task, outcome);
            if (outcome.status() != 0) report.failed(task, outcome);
            if (outcome.status() == 0 && keepsFilesElsewhere(slots)) undelivered.add(task);
            else endedTasks.add(task, outcome.status());
        }

        private boolean keepsFilesElsewhere(HeldSlots slots) {
            return request.role() == JobRequest.Role.PROGRAMS
                    && !request.spec().files().isLive()
                    && !slots.hosts().stream().allMatch(Host::local);
        }

        @Override
        public void requeued(boolean ran) {
            synchronized (ArrayRun.this) {
                BitSet again = repeatUndelivered();
                if (current >= 0 && tasks.lost(current, Outcome.failed(keepsLosingNodes()))) again.set(current);
                current = -1;
                if (!again.isEmpty()) report.runsAgain(again);
                state = State.WAITING;
                adjust();
                if (recalled && lanes.stream().noneMatch(lane -> lane.state == State.RUNNING || lane.current >= 0))
                    scheduler.run(() -> observer.requeued(ran));
            }
        }

        @Override
        public void ended(Outcome outcome) {
            forgetHostfile.accept(run.summary());
            synchronized (ArrayRun.this) {
                lanes.remove(this);
                boolean outOfTime = outcome.status() == ExitStatus.TIMED_OUT;
                // The policy's limit counts from the lane's start, so only its first task has had all of it.
                if (current >= 0 && outOfTime && tasksThisTurn == 1) {
                    tasks.ended(current, outcome);
                    report.failed(current, outcome);
                } else if (current >= 0) {
                    tasks.putBack(current);
                }
                if (outcome.state().equals("failed") && !outOfTime) {
                    undelivered.forEach(task -> tasks.undelivered(task, outcome));
                    stop(outcome);
                } else {
                    repeatUndelivered();
                }
                adjust();
            }
        }
    }

    private static Failure keepsLosingNodes() {
        return Failure.tryAgain(
                "it lost its node each time that it ran",
                "it may use more memory than those machines have",
                "run it alone, and watch it");
    }
}
