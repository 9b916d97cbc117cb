package potluck.core.simulator;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.core.array.ArrayEffect;
import potluck.core.array.ArrayEvent;
import potluck.core.array.ArrayJob;
import potluck.core.array.ArrayTasks;

/** Plays the agent around one {@link ArrayJob}. It keeps the array's journal, from which a later agent builds the array again. */
final class SimulatedArray {
    enum State {
        UNDER_WAY,
        /** Its agent is gone, and the next takes it up if it is detached. */
        ABANDONED,
        DONE,
        FAILED,
        CANCELLED
    }

    /**
     * What the user has asked for.
     *
     * @param taskMillis the longest that a task takes
     * @param moves whether its tasks save themselves when they are warned
     * @param live whether its tasks write straight to the user's directory
     * @param mostRunMillis the pool's limit on a lane's time, or 0
     * @param mishaps the chance that a task fails, and also that some files cannot be stored
     */
    record Terms(
            TaskList list,
            DemandBuilder demand,
            int taskMillis,
            boolean detached,
            boolean moves,
            boolean live,
            long mostRunMillis,
            double mishaps) {}

    private static final int MOST_RESTARTS = 5;
    private static final int LANE_RETRIES = 1000;

    final SimulatedNode node;
    final Terms terms;
    final ArrayInvariants invariants;
    final List<ArrayEffect.Settled> journal = new ArrayList<>();

    private final SimulatedPool pool;
    private final ArrayStepper stepper;
    private final Map<Integer, SimulatedLane> lanes = new LinkedHashMap<>();
    private final Deque<Runnable> queue = new ArrayDeque<>();

    State state = State.UNDER_WAY;
    /** How many of its lanes have gone on under a later agent. */
    int lanesTakenUp;

    private ArrayJob array;
    private int opened;
    private int crashesSeen;
    private boolean recalled;

    SimulatedArray(SimulatedPool pool, SimulatedNode node, Terms terms, ArrayStepper stepper) {
        this.pool = pool;
        this.node = node;
        this.terms = terms;
        this.stepper = stepper;
        invariants = new ArrayInvariants(terms.list());
        crashesSeen = node.crashes;
        array = new ArrayJob(terms.list(), MOST_RESTARTS, 0);
        post(new ArrayEvent.Begin());
    }

    void cancel() {
        post(new ArrayEvent.Stop(Outcome.cancelled("its user said so")));
    }

    /** Its agent is about to be restarted, and waits until the array has been put off. */
    void suspend() {
        if (state != State.UNDER_WAY || !terms.detached()) return;
        post(new ArrayEvent.Recalled());
        enqueue(() -> {
            recalled = true;
            List.copyOf(lanes.values()).forEach(SimulatedLane::recall);
        });
        if (!terms.moves()) post(new ArrayEvent.Stop(Outcome.SUSPENDED));
    }

    void onAgentLost() {
        if (state == State.UNDER_WAY) state = State.ABANDONED;
        queue.clear();
    }

    void takeUp() {
        if (state != State.ABANDONED || !terms.detached()) return;
        boolean sameBoot = crashesSeen == node.crashes;
        crashesSeen = node.crashes;
        // The journal is not forced to the disk, so a power cut may take its last entries.
        if (!sameBoot)
            journal.subList(pool.random.nextInt(journal.size() + 1), journal.size())
                    .clear();
        state = State.UNDER_WAY;
        recalled = false;
        lanes.values().removeIf(lane -> !lane.outlivesAgent(sameBoot));
        lanesTakenUp += lanes.size();
        array = new ArrayJob(terms.list(), MOST_RESTARTS, opened);
        for (ArrayEffect.Settled entry : journal) step(new ArrayEvent.SettledEarlier(entry.task(), entry.status()));
        for (SimulatedLane lane : lanes.values()) apply(new ArrayEvent.GoesOn(lane.kept()));
        apply(new ArrayEvent.Begin());
    }

    void post(ArrayEvent event) {
        enqueue(() -> apply(event));
    }

    /** Actions keep their order, but lag behind the lanes, as on a thread of their own. */
    void enqueue(Runnable action) {
        if (state != State.UNDER_WAY) return;
        queue.add(action);
        node.later(pool.random.nextInt(pool.random.nextInt(10) == 0 ? 200 : 3), () -> {
            if (!queue.isEmpty()) queue.remove().run();
        });
    }

    void onLaneEnded(int number, Outcome outcome) {
        enqueue(() -> {
            lanes.remove(number);
            apply(new ArrayEvent.LaneEnded(number, outcome));
        });
    }

    void apply(ArrayEvent event) {
        step(event).forEach(this::perform);
        invariants.checkJournal(array.tasks().counts(), journal);
    }

    private List<ArrayEffect> step(ArrayEvent event) {
        List<ArrayEffect> effects = stepper.step(array, event, node.clockMillis());
        pool.note(node.id, event + " -> " + effects);
        invariants.check(array.tasks().counts());
        return effects;
    }

    private void perform(ArrayEffect effect) {
        if (effect instanceof ArrayEffect.Open open) open(open.lane());
        else if (effect instanceof ArrayEffect.Withdraw withdraw)
            lanes.get(withdraw.lane()).withdraw();
        else if (effect instanceof ArrayEffect.Run run) lanes.get(run.lane()).run(run, recalled);
        else if (effect instanceof ArrayEffect.Finish finish)
            lanes.get(finish.lane()).finish();
        else if (effect instanceof ArrayEffect.StopLane stop)
            lanes.get(stop.lane()).stop(stop.outcome());
        else if (effect instanceof ArrayEffect.Ended ended) end(ended.stop());
        else if (effect instanceof ArrayEffect.Settled settled) {
            invariants.onSettled(settled, journal);
            journal.add(settled);
        }
    }

    private void open(int number) {
        if (lanes.containsKey(number)) {
            lanes.get(number).goOn();
            return;
        }
        Invariants.require(number >= opened, "two lanes have one number");
        opened = number + 1;
        pool.submit(node.id.value(), terms.demand(), SimulatedJob.HANGS, LANE_RETRIES, 2, job -> {
            job.detached = terms.detached();
            job.moves = terms.moves();
            job.lane = new SimulatedLane(pool, this, job, number);
            lanes.put(number, job.lane);
        });
    }

    private void end(@Nullable Outcome stop) {
        Outcome outcome = stop != null
                ? stop
                : array.tasks()
                        .firstFailure()
                        .map(ArrayTasks.FirstFailure::outcome)
                        .orElse(Outcome.SUCCESS);
        Invariants.require(lanes.isEmpty(), "an array ends before its lanes");
        invariants.onEnded(outcome, array.tasks());
        state = switch (outcome.state()) {
            case "done" -> State.DONE;
            case "cancelled" -> State.CANCELLED;
            case "suspended" -> State.ABANDONED;
            default -> State.FAILED;
        };
        if (state == State.ABANDONED) node.later(0, () -> pool.restartAgent(node, pool.random.nextInt(2_000)));
    }

    /** A lane that is left at rest fits nowhere, which {@link Invariants} checks. */
    void checkAtRest() {
        Invariants.require(
                state != State.UNDER_WAY
                        || (!recalled && lanes.values().stream().anyMatch(SimulatedLane::isWaiting)),
                "an array never ends");
    }
}
