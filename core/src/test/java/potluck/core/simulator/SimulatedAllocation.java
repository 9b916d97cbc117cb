package potluck.core.simulator;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.core.Ending;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Signals;
import potluck.core.WaitStatus;
import potluck.core.allocation.Allocation;
import potluck.core.allocation.AllocationEffect;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Candidates;
import potluck.core.allocation.Obstacle;
import potluck.core.allocation.OneStepJob;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.RankMap;
import potluck.core.allocation.StepEvent;
import potluck.core.allocation.StepReport;
import potluck.core.allocation.Work;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Demand;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;

/**
 * Plays the agent around one job's {@link Allocation}, and the job's workers. They do as they are told at once, or when
 * they wake, unless they are down or lost.
 */
final class SimulatedAllocation implements Candidates {
    private static final Failure CANNOT_SERVE = Failure.cannot("it cannot serve", "", "");

    private final SimulatedPool pool;
    private final SimulatedJob job;
    private final SimulatedNode node;
    private final int retries;
    private final boolean holds;
    private OneStepJob allocation;
    // The workers whose results this attempt has asked for, and not yet got.
    private final Set<NodeId> owing = new HashSet<>();
    private @Nullable Attempt open;
    private List<NodeId> starters = List.of();
    private @Nullable RankMap ranks;
    private boolean running;
    private boolean hasRun;
    private long tickAtMillis = Long.MAX_VALUE;

    SimulatedAllocation(SimulatedPool pool, SimulatedJob job, int retries, boolean holds) {
        this.pool = pool;
        this.job = job;
        this.holds = holds;
        node = job.submitter;
        this.retries = retries;
    }

    private void begin(AllocationEvent first) {
        Work work = new Work(
                holds ? Work.Kind.HOLDING : Work.Kind.LAUNCHED,
                0,
                job.moves ? 2_000 : -1,
                job.moves ? Signals.TERMINATE : 0,
                job.demand.patienceMillis(),
                Work.GRACE_MILLIS,
                false);
        allocation = new OneStepJob(new Allocation.Terms(job.id, node.id, retries, work), work, this);
        tell(first);
    }

    /** As the journal has it. A patient attempt that was running goes on half of the time. */
    void takeUp() {
        takeUp(running && job.demand.patienceMillis() > 0 && !job.released && pool.random.nextBoolean());
    }

    void takeUp(boolean goesOn) {
        if (job.life != null) {
            // A job that was put off has given its slots back.
            if (job.life.isPutOff()) job.released = false;
            if (!job.life.comesBack(goesOn)) {
                if (open != null) giveUp();
                open = null;
                return;
            }
        }
        if (job.released) return;
        boolean wasPlaced =
                open != null || job.abandonedAttempts.contains(job.start == null ? null : job.start.attempt());
        if (open != null && !goesOn && (running || hasRun)) job.abandonedAttempts.add(open);
        open = null;
        running = false;
        tickAtMillis = Long.MAX_VALUE;
        job.lost = null;
        job.state = SimulatedJob.State.WAITING;
        pool.invariants.onTakeUp(job);
        Attempt last = job.start == null ? new Attempt(job.id, 1) : job.start.attempt();
        begin(new AllocationEvent.TakeUp(last, wasPlaced ? job.start.allotments() : List.of(), goesOn ? 1 : -1));
        if (goesOn) onStart(job.start);
    }

    /** Gives back the slots of an attempt that an earlier agent has left. */
    void giveUp() {
        pool.invariants.onTakeUp(job);
        node.deliver(new Event.TakeUp(job.start.attempt(), job.start.allotments(), job.demand));
        node.deliver(new Event.Finish(job.id));
    }

    /** False unless it runs, and so can save itself. */
    boolean recallAll() {
        if (running)
            tell(new AllocationEvent.During(open, new AttemptEvent.Recalled(node.id, "its agent restarts", 1_000)));
        return running;
    }

    boolean isWaiting() {
        return allocation.isWaiting();
    }

    void recall(NodeId from) {
        if (open != null && starters.contains(from))
            tell(new AllocationEvent.During(open, new AttemptEvent.Recalled(from, "its volunteer is back", 1_000)));
    }

    @Override
    public Demand demand() {
        return job.demand;
    }

    /** Every simulated fault passes, so no node is avoided for long. */
    @Override
    public void leaveOut(NodeId failed, Failure failure) {}

    @Override
    public int machinesOutOfReach() {
        return 0;
    }

    @Override
    public boolean othersCanServe() {
        return true;
    }

    void submit() {
        begin(new AllocationEvent.Begin());
    }

    void onStart(Effect.Start start) {
        job.state = SimulatedJob.State.RUNNING;
        job.start = start;
        job.startedAtMillis = pool.nowMillis();
        List<RankMap.MachineRanks> machines = new ArrayList<>();
        int first = 0;
        for (Allotment each : start.allotments()) {
            String name = each.node().value();
            machines.add(new RankMap.MachineRanks(
                    each.node(),
                    name,
                    first,
                    List.of(new RankMap.NodeRanks(each.node(), name, each.ranks())),
                    List.of()));
            first += each.ranks();
        }
        starters = start.allotments().stream().map(Allotment::node).toList();
        ranks = new RankMap(node.id, node.id.value(), machines);
        tell(new AllocationEvent.Reserved(
                start.attempt(),
                ranks,
                job.lane == null ? 0 : job.lane.array().terms.mostRunMillis()));
    }

    void onLost(Effect.Lost lost) {
        job.lost = lost;
        node.later(
                pool.random.nextInt(20),
                () -> tell(new AllocationEvent.During(
                        lost.attempt(), new AttemptEvent.NodeLost(lost.node(), lost.reason()))));
    }

    void tell(AllocationEvent event) {
        node.whenAwake(() -> {
            if (job.state == SimulatedJob.State.ABANDONED) return;
            if (event instanceof AllocationEvent.During during
                    && during.attempt().equals(open)
                    && during.event() instanceof AttemptEvent.WorkerDone done) owing.remove(done.worker());
            allocation.step(event, node.clockMillis()).forEach(this::perform);
            scheduleTick();
        });
    }

    private void scheduleTick() {
        long deadline = allocation.nextDeadlineMillis();
        Invariants.require(deadline > node.clockMillis(), "a job's deadline lies in the past");
        if (deadline == Long.MAX_VALUE || node.timeOf(deadline) >= tickAtMillis) return;
        long atMillis = node.timeOf(deadline);
        tickAtMillis = atMillis;
        node.later(atMillis - pool.nowMillis(), () -> {
            if (tickAtMillis == atMillis) tickAtMillis = Long.MAX_VALUE;
            tell(new AllocationEvent.Tick());
        });
    }

    private void perform(AllocationEffect effect) {
        if (job.lane != null) job.lane.on(effect);
        if (job.life != null) job.life.on(effect);
        if (effect instanceof AllocationEffect.Reserve reserve) {
            job.released |= reserve.event() instanceof Event.Finish;
            node.deliver(reserve.event());
        } else if (effect instanceof AllocationEffect.Prepare prepare) {
            Invariants.require(open == null, "two attempts of a job are open at once");
            open = prepare.attempt();
            hasRun = false;
            prepare();
        } else if (effect instanceof AllocationEffect.Launch) {
            Invariants.require(!running && !hasRun, "an attempt is launched twice");
            running = true;
            launch();
        } else if (effect instanceof AllocationEffect.EndStep) {
            Invariants.require(running, "a step is ended that does not run");
            running = false;
            hasRun = true;
            report(node.id, 0, new AttemptEvent.InStep(node.id, new StepReport.Drained()));
            forEachWorker(worker -> new AttemptEvent.InStep(worker, new StepReport.Drained()));
        } else if (effect instanceof AllocationEffect.Collect) {
            owing.clear();
            owing.addAll(starters);
            owing.remove(node.id);
            if (job.lane == null) forEachWorker(AttemptEvent.WorkerDone::new);
        } else if (effect instanceof AllocationEffect.Deliver || effect instanceof AllocationEffect.SetAside) {
            report(node.id, 0, new AttemptEvent.Delivered());
        } else if (effect instanceof AllocationEffect.Close) {
            Invariants.require(!running, "an attempt is closed under a running step");
            open = null;
        } else if (effect instanceof AllocationEffect.Requeued requeued) {
            Invariants.require(requeued.ran() || !hasRun, "a job that has run does not wait for its old ranks to go");
            job.state = SimulatedJob.State.WAITING;
            if (requeued.ran()) job.abandonedAttempts.add(job.start.attempt());
        } else if (effect instanceof AllocationEffect.Ended ended) {
            end(ended.outcome());
        }
    }

    private void prepare() {
        List<NodeId> workers =
                starters.stream().filter(each -> !each.equals(node.id)).toList();
        if (job.failedLaunchesLeft > 0 && !workers.isEmpty()) {
            job.failedLaunchesLeft--;
            report(
                    node.id,
                    pool.random.nextInt(50),
                    new AttemptEvent.Obstructed(List.of(new Obstacle(workers.get(0), "it", CANNOT_SERVE))));
            return;
        }
        report(node.id, 0, new AttemptEvent.Ordered());
        forEachWorker(AttemptEvent.WorkerReady::new);
    }

    private void launch() {
        long millis = job.runMillis;
        if (holds) report(node.id, 0, new AttemptEvent.InStep(node.id, new StepEvent.Begun()));
        for (RankMap.MachineRanks machine : ranks.machines()) {
            NodeId starter = machine.starter();
            for (int rank = machine.first(); rank < machine.first() + machine.count(); rank++) {
                report(node.id, 0, new AttemptEvent.InStep(starter, new StepReport.RankStarted(rank)));
                if (job.runMillis != SimulatedJob.HANGS)
                    report(
                            node.id,
                            millis,
                            new AttemptEvent.InStep(starter, new StepReport.RankEnded(rank, WaitStatus.SUCCESS)));
            }
        }
        if (job.runMillis == SimulatedJob.HANGS) return;
        // Signs of life come every second, and only the latest matters.
        for (NodeId starter : starters) report(starter, millis, new AttemptEvent.Heard(starter));
        report(
                node.id,
                millis,
                new AttemptEvent.InStep(
                        node.id,
                        holds
                                ? new StepEvent.Finished(Outcome.SUCCESS)
                                : new StepEvent.LauncherEnded(new Ending(WaitStatus.SUCCESS, ""))));
    }

    private void forEachWorker(Function<NodeId, AttemptEvent> answer) {
        for (NodeId worker : starters) {
            if (!worker.equals(node.id)) report(worker, 0, answer.apply(worker));
        }
    }

    private void report(NodeId from, long afterMillis, AttemptEvent event) {
        Attempt attempt = open;
        node.later(afterMillis, () -> {
            // A stream loses nothing, so a worker that sleeps answers when it wakes.
            pool.node(from).whenAwake(() -> {
                if (from.equals(node.id) || !job.hasLost(attempt, from))
                    tell(new AllocationEvent.During(attempt, event));
            });
        });
    }

    private void end(Outcome outcome) {
        Invariants.require(open == null, "a job ends with an attempt open");
        if (job.state == SimulatedJob.State.GAVE_UP) return;
        Invariants.require(!job.hasEnded(), "a job ends twice");
        boolean succeeds = outcome.status() == 0 && (job.lane == null || !job.lane.isWithdrawn());
        Invariants.require(!succeeds || hasRun, "a job succeeds without having run");
        Invariants.require(!succeeds || owing.isEmpty(), "a job succeeds although results are missing");
        job.endedAtMillis = pool.nowMillis();
        job.state = switch (outcome.state()) {
            case "done" -> SimulatedJob.State.DONE;
            case "cancelled" -> SimulatedJob.State.CANCELLED;
            case "suspended" -> SimulatedJob.State.ABANDONED;
            default -> SimulatedJob.State.LOST;
        };
    }
}
