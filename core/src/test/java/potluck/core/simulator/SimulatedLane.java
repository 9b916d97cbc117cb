package potluck.core.simulator;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.allocation.AllocationEffect;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.StepEvent;
import potluck.core.array.ArrayEffect;
import potluck.core.array.ArrayEvent;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;

/** Plays the tasks of one lane of an array, and follows their files from the workers to the user's directory. */
final class SimulatedLane {
    private static final int PULSE_MILLIS = 1_000;
    private static final Failure DISK_FULL = Failure.cannot("the disk is full", "", "");

    /** A task's processes, which can outlive an agent. */
    private record Execution(ArrayEffect.Run order, long endMillis, Outcome outcome) {}

    /** What is true of one attempt's slots. */
    private static final class Slots {
        final Attempt attempt;
        /** How often each node had gone down when the attempt began. One more time takes its files. */
        final Map<SimulatedNode, Integer> crashes = new LinkedHashMap<>();
        /** The workers whose files are not on the submitter's disk. */
        final Set<NodeId> unstored = new LinkedHashSet<>();

        final Set<NodeId> disconnected = new HashSet<>();
        final List<Integer> succeeded = new ArrayList<>();
        boolean filesAreElsewhere;
        boolean saving;
        boolean over;

        Slots(Attempt attempt) {
            this.attempt = attempt;
        }

        boolean hasFiles(SimulatedNode node) {
            return node.crashes == crashes.get(node);
        }
    }

    private final SimulatedPool pool;
    private final SimulatedArray array;
    private final SimulatedJob job;
    private final int number;

    private Slots slots;
    private @Nullable Execution execution;
    private boolean isOpen;
    private boolean goesOn;
    private boolean withdrawn;

    SimulatedLane(SimulatedPool pool, SimulatedArray array, SimulatedJob job, int number) {
        this.pool = pool;
        this.array = array;
        this.job = job;
        this.number = number;
    }

    SimulatedArray array() {
        return array;
    }

    boolean isWaiting() {
        return job.state == SimulatedJob.State.WAITING;
    }

    boolean isWithdrawn() {
        return withdrawn;
    }

    void withdraw() {
        if (!job.allocation.isWaiting()) return;
        withdrawn = true;
        stop(Outcome.SUCCESS);
    }

    void stop(Outcome outcome) {
        job.allocation.tell(new AllocationEvent.Stop(outcome));
    }

    void finish() {
        tell(slots, new AttemptEvent.InStep(array.node.id, new StepEvent.Finished(Outcome.SUCCESS)));
    }

    void recall() {
        tell(slots, new AttemptEvent.Recalled(array.node.id, "its agent restarts", 2_000));
    }

    private void tell(@Nullable Slots about, AttemptEvent event) {
        if (about != null) job.allocation.tell(new AllocationEvent.During(about.attempt, event));
    }

    /** A lane that does not go on loses its task and its files, and gives its slots back. */
    boolean outlivesAgent(boolean sameBoot) {
        goesOn = sameBoot
                && execution != null
                && job.demand.patienceMillis() > 0
                && !job.released
                && pool.random.nextInt(4) > 0;
        if (goesOn) return true;
        endProcesses();
        if (isOpen) job.allocation.giveUp();
        isOpen = false;
        return false;
    }

    ArrayEffect.Run kept() {
        return execution.order();
    }

    void goOn() {
        job.allocation.takeUp(true);
    }

    void on(AllocationEffect effect) {
        if (effect instanceof AllocationEffect.Prepare prepare) onPrepare(prepare.attempt());
        else if (effect instanceof AllocationEffect.Launch) onLaunch(slots);
        else if (effect instanceof AllocationEffect.TimeIsShort) slots.saving = array.terms.moves();
        else if (effect instanceof AllocationEffect.Collect) slots.unstored.forEach(this::collect);
        else if (effect instanceof AllocationEffect.Disconnect gone) slots.disconnected.add(gone.worker());
        else if (effect instanceof AllocationEffect.Deliver) deliver();
        else if (effect instanceof AllocationEffect.ResultsSafe) array.post(new ArrayEvent.FilesSafe(number));
        else if (effect instanceof AllocationEffect.Requeued) array.post(new ArrayEvent.Requeued(number));
        else if (effect instanceof AllocationEffect.Ended ended) array.onLaneEnded(number, ended.outcome());
        else if (effect instanceof AllocationEffect.EndStep || effect instanceof AllocationEffect.Close) {
            slots.over = true;
            isOpen = effect instanceof AllocationEffect.EndStep;
            endProcesses();
        }
    }

    private void onPrepare(Attempt attempt) {
        if (!goesOn) {
            slots = new Slots(attempt);
            for (Allotment each : job.start.allotments()) {
                SimulatedNode node = pool.node(each.node());
                slots.crashes.put(node, node.crashes);
                if (!node.equals(array.node)) slots.unstored.add(node.id);
            }
            slots.filesAreElsewhere = !slots.unstored.isEmpty() && !array.terms.live();
        }
        goesOn = false;
        isOpen = true;
        array.post(new ArrayEvent.Placed(number));
    }

    private void pulse(Slots held) {
        array.node.later(PULSE_MILLIS, () -> {
            if (!isOpen || !held.equals(slots)) return;
            for (SimulatedNode node : held.crashes.keySet()) {
                if (node.isAwake() && held.hasFiles(node) && !job.hasLost(held.attempt, node.id))
                    tell(held, new AttemptEvent.Heard(node.id));
            }
            pulse(held);
        });
    }

    private void onLaunch(Slots held) {
        pulse(held);
        array.enqueue(() -> {
            array.apply(new ArrayEvent.Ready(number));
            askForTask(held);
        });
    }

    private void askForTask(Slots held) {
        array.apply(new ArrayEvent.Idle(number, held.over || held.saving, job.wanted, array.terms.mostRunMillis()));
    }

    /** Starts the task, or attaches to it if it has outlived an agent. */
    void run(ArrayEffect.Run order, boolean recalled) {
        if (execution == null) {
            Invariants.require(!recalled, "a task starts while its array is being put off");
            int task = order.task().number();
            array.invariants.onStarted(task, array.journal);
            // A task takes as long each time that it runs.
            int millis = new SplittableRandom(task).nextInt(array.terms.taskMillis());
            execution = new Execution(
                    order,
                    pool.nowMillis() + millis,
                    !mishap()
                            ? Outcome.SUCCESS
                            : array.terms.moves() && pool.random.nextBoolean()
                                    ? Outcome.SAVED
                                    : Outcome.exited("it", 3));
        }
        Invariants.require(execution.order().task().number() == order.task().number(), "one task is taken for another");
        watch(slots, execution);
    }

    private void watch(Slots held, Execution watched) {
        long left = watched.endMillis() - pool.nowMillis();
        array.node.later(left > 0 ? Math.min(left, PULSE_MILLIS) : 50, () -> {
            if (held.over || !watched.equals(execution)) return;
            boolean isHeard = held.crashes.keySet().stream()
                    .allMatch(node -> node.isAwake()
                            && held.hasFiles(node)
                            && pool.invariants.liveAttempts(node).contains(held.attempt));
            if (isHeard && (held.saving || pool.nowMillis() >= watched.endMillis())) onTaskEnded(held, watched);
            else watch(held, watched);
        });
    }

    private void onTaskEnded(Slots held, Execution ended) {
        endProcesses();
        int task = ended.order().task().number();
        boolean isComplete = !held.saving;
        if (isComplete && ended.outcome().status() == 0) {
            if (held.filesAreElsewhere) held.succeeded.add(task);
            else array.invariants.onFilesArrived(task);
        }
        array.enqueue(() -> {
            if (held.over) return;
            if (isComplete) array.apply(new ArrayEvent.TaskEnded(number, ended.outcome(), held.filesAreElsewhere));
            askForTask(held);
        });
    }

    private void endProcesses() {
        if (execution != null)
            array.invariants.onStopped(execution.order().task().number());
        execution = null;
    }

    private void collect(NodeId id) {
        Slots held = slots;
        SimulatedNode worker = pool.node(id);
        array.node.later(pool.random.nextInt(1_500), () -> {
            if (!isOpen || !held.equals(slots) || held.disconnected.contains(id)) return;
            if (!worker.isAwake() || !held.hasFiles(worker) || job.hasLost(held.attempt, id)) {
                collect(id);
                return;
            }
            boolean isStored = !mishap();
            if (isStored) held.unstored.remove(id);
            tell(held, isStored ? new AttemptEvent.ResultsStored(id) : new AttemptEvent.WorkerFailed(id, DISK_FULL));
            tell(held, new AttemptEvent.WorkerDone(id));
        });
    }

    private void deliver() {
        Slots held = slots;
        if (mishap()) array.node.later(0, () -> tell(held, new AttemptEvent.Undelivered(DISK_FULL)));
        else if (held.unstored.isEmpty()) held.succeeded.forEach(array.invariants::onFilesArrived);
    }

    private boolean mishap() {
        return pool.random.nextDouble() < array.terms.mishaps();
    }
}
