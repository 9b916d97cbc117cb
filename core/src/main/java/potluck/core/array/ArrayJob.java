package potluck.core.array;

import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;

/**
 * Decides which task runs in which lane, and when it counts as done. One more lane always waits for slots, so the array
 * spreads to whichever are free, and queues behind other jobs like any newcomer.
 */
public final class ArrayJob {
    /** A lane starts no task after this long, so its files come back and other jobs get a chance. */
    public static final Duration LONGEST_TURN = Duration.ofSeconds(30);
    // Without it, two arrays that share a pool would spend their time handing slots to each other.
    private static final long SHORTEST_TURN_MILLIS = 500;
    private static final int TURNS_IN_POLICY_LIMIT = 10;
    private static final Outcome KEEPS_LOSING_NODES = Outcome.failed(Failure.tryAgain(
            "it lost its node each time that it ran",
            "it may use more memory than those machines have",
            "run it alone, and watch it"));

    private enum Phase {
        WAITING,
        STAGING,
        RUNNING,
        CLOSING
    }

    private static final class Lane {
        final int number;
        final List<Integer> returning = new ArrayList<>();
        Phase phase = Phase.WAITING;

        @Nullable
        ArrayTask current;
        // It runs the task that an earlier agent gave it, and no other.
        boolean isTakenUp;
        int tasksThisTurn;
        long turnBeganMillis;

        Lane(int number) {
            this.number = number;
        }
    }

    private final ArrayTasks tasks;
    private final int atOnce;
    private final Map<Integer, Lane> lanes = new LinkedHashMap<>();
    private final List<ArrayEffect> effects = new ArrayList<>();
    // Tasks that were cancelled on a lane, and must not run again if that is lost.
    private final Map<Integer, Outcome> cancelled = new LinkedHashMap<>();
    private @Nullable Outcome stop;
    private int opened;
    private boolean begun;
    private boolean recalled;
    private boolean ended;

    /** A task may start again {@code mostRestarts} times. {@code earlierLanes} is how many lanes earlier agents have opened. */
    public ArrayJob(TaskList list, int mostRestarts, int earlierLanes) {
        tasks = new ArrayTasks(list, mostRestarts);
        atOnce = list.atOnce();
        opened = earlierLanes;
    }

    public ArrayTasks tasks() {
        return tasks;
    }

    public List<ArrayEffect> step(ArrayEvent event, long nowMillis) {
        if (ended) return List.of();
        apply(event, nowMillis);
        if (begun) adjust();
        List<ArrayEffect> due = List.copyOf(effects);
        effects.clear();
        return due;
    }

    private void apply(ArrayEvent event, long nowMillis) {
        if (event instanceof ArrayEvent.SettledEarlier earlier) {
            if (tasks.take(earlier.task()))
                tasks.settle(
                        earlier.task(),
                        earlier.status() == 0 ? Outcome.SUCCESS : Outcome.exited("it", earlier.status()));
        } else if (event instanceof ArrayEvent.GoesOn earlier) takeUp(earlier.run());
        else if (event instanceof ArrayEvent.ReturningEarlier earlier) tasks.hasRun(earlier.task());
        else if (event instanceof ArrayEvent.Begin) begun = true;
        else if (event instanceof ArrayEvent.Recalled) recalled = true;
        else if (event instanceof ArrayEvent.Stop request) stop(request.outcome());
        else if (event instanceof ArrayEvent.Cancel request) cancel(request);
        else if (event instanceof ArrayEvent.Placed placed) advance(lane(placed.lane()), Phase.WAITING, Phase.STAGING);
        else if (event instanceof ArrayEvent.Ready ready) beginTurn(lane(ready.lane()), nowMillis);
        else if (event instanceof ArrayEvent.Idle idle) next(lane(idle.lane()), idle, nowMillis);
        else if (event instanceof ArrayEvent.TaskEnded end) onTaskEnded(lane(end.lane()), end);
        else if (event instanceof ArrayEvent.FilesSafe safe) onFilesSafe(lane(safe.lane()));
        else if (event instanceof ArrayEvent.Requeued lost) onRequeued(lane(lost.lane()));
        else if (event instanceof ArrayEvent.LaneEnded end) onLaneEnded(lane(end.lane()), end.outcome());
        else throw new AssertionError("unhandled event: " + event);
    }

    private Lane lane(int number) {
        return Optional.ofNullable(lanes.get(number)).orElseThrow();
    }

    private Lane open(int number) {
        Lane lane = new Lane(number);
        lanes.put(number, lane);
        effects.add(new ArrayEffect.Open(number));
        return lane;
    }

    private static void advance(Lane lane, Phase from, Phase to) {
        if (lane.phase == from) lane.phase = to;
    }

    private void takeUp(ArrayEffect.Run run) {
        Lane lane = open(run.lane());
        lane.phase = Phase.RUNNING;
        lane.isTakenUp = true;
        if (tasks.take(run.task().number())) lane.current = run.task();
        for (int task : run.returning()) {
            if (!tasks.take(task)) continue;
            tasks.beginReturn();
            lane.returning.add(task);
        }
    }

    private void stop(Outcome outcome) {
        if (stop != null) return;
        stop = outcome;
        lanes.keySet().forEach(lane -> effects.add(new ArrayEffect.StopLane(lane, outcome)));
    }

    private void cancel(ArrayEvent.Cancel request) {
        request.tasks().stream().forEach(task -> {
            if (tasks.take(task)) settle(task, request.outcome());
        });
        lanes.values().stream()
                .flatMap(lane -> Stream.concat(
                        lane.returning.stream(), Stream.ofNullable(lane.current).map(ArrayTask::number)))
                .filter(request.tasks()::get)
                .forEach(task -> cancelled.put(task, request.outcome()));
    }

    private long count(Phase phase) {
        return lanes.values().stream().filter(lane -> lane.phase == phase).count();
    }

    /** Has one lane wait for slots for as long as there is a task for it, and ends the array with its last lane. */
    private void adjust() {
        cancelled.forEach((task, outcome) -> {
            if (tasks.take(task)) settle(task, outcome);
        });
        TaskCounts counts = tasks.counts();
        if (recalled && stop == null && counts.waiting() > 0 && counts.running() + counts.returning() == 0) {

            stop(Outcome.SUSPENDED);
        }
        long staging = count(Phase.STAGING);
        boolean lacksOne =
                stop == null && !recalled && counts.waiting() > staging && staging + count(Phase.RUNNING) < atOnce;
        for (Lane lane : lanes.values()) {
            if (lane.phase != Phase.WAITING) continue;
            if (!lacksOne) {
                lane.phase = Phase.CLOSING;
                effects.add(new ArrayEffect.Withdraw(lane.number));
            }
            lacksOne = false;
        }
        if (lacksOne) open(opened++);
        ended = lanes.isEmpty();
        if (ended) effects.add(new ArrayEffect.Ended(stop));
    }

    private static void beginTurn(Lane lane, long nowMillis) {
        lane.tasksThisTurn = 0;
        lane.turnBeganMillis = nowMillis;
    }

    private static boolean turnIsOver(Lane lane, ArrayEvent.Idle idle, long nowMillis) {
        long spent = nowMillis - lane.turnBeganMillis;
        long longest = Math.min(
                LONGEST_TURN.toMillis(),
                idle.mostRunMillis() == 0 ? Long.MAX_VALUE : idle.mostRunMillis() / TURNS_IN_POLICY_LIMIT);
        return lane.tasksThisTurn > 0 && (spent >= longest || (spent >= SHORTEST_TURN_MILLIS && idle.isWanted()));
    }

    private void next(Lane lane, ArrayEvent.Idle idle, long nowMillis) {
        // Until it takes its first task it counts as staging, or another lane would be opened for that task.
        advance(lane, Phase.STAGING, Phase.RUNNING);
        boolean mayRun = lane.phase == Phase.RUNNING && stop == null && !idle.mustEnd();
        Optional<ArrayTask> task;
        if (!mayRun) task = Optional.empty();
        else if (lane.isTakenUp) task = Optional.ofNullable(lane.current);
        else task = recalled || turnIsOver(lane, idle, nowMillis) ? Optional.empty() : tasks.take();
        if (task.isEmpty()) {
            advance(lane, Phase.RUNNING, Phase.CLOSING);
            effects.add(new ArrayEffect.Finish(lane.number));
            return;
        }
        lane.current = task.get();
        lane.tasksThisTurn++;
        effects.add(new ArrayEffect.Run(lane.number, task.get(), List.copyOf(lane.returning)));
    }

    /** Gives the number of the lane's task, which the lane then has no more. */
    private static Optional<Integer> release(Lane lane) {
        Optional<Integer> task = Optional.ofNullable(lane.current).map(ArrayTask::number);
        lane.current = null;
        return task;
    }

    private void onTaskEnded(Lane lane, ArrayEvent.TaskEnded end) {
        int task = release(lane).orElseThrow();
        if (List.of(Outcome.SAVED, Outcome.REQUEUED).contains(end.outcome()) && tasks.mayRestart(task)) {
            tasks.putBack(task);
        } else if (end.outcome().status() == 0 && end.filesAreElsewhere()) {
            tasks.beginReturn();
            lane.returning.add(task);
            effects.add(new ArrayEffect.Returning(task));
        } else {
            settle(task, end.outcome());
        }
    }

    private void settle(int task, Outcome outcome) {
        tasks.settle(task, outcome);
        if (outcome.status() != 0) effects.add(new ArrayEffect.Failed(task, outcome));
        effects.add(new ArrayEffect.Settled(task, outcome.status()));
    }

    private void onFilesSafe(Lane lane) {
        for (int task : lane.returning) {
            tasks.endReturn(task, Outcome.SUCCESS);
            effects.add(new ArrayEffect.Settled(task, 0));
        }
        lane.returning.clear();
    }

    /** Puts back the tasks that have succeeded in vain, and gives them. */
    private BitSet repeatReturning(Lane lane) {
        BitSet again = new BitSet();
        lane.returning.forEach(again::set);
        lane.returning.forEach(tasks::repeat);
        lane.returning.clear();
        return again;
    }

    private void onRequeued(Lane lane) {
        BitSet again = repeatReturning(lane);
        release(lane).ifPresent(task -> {
            if (tasks.mayRestart(task)) {
                tasks.putBack(task);
                again.set(task);
            } else {
                settle(task, KEEPS_LOSING_NODES);
            }
        });
        if (!again.isEmpty()) effects.add(new ArrayEffect.RunsAgain(again.cardinality(), TaskList.format(again)));
        lane.phase = Phase.WAITING;
        lane.isTakenUp = false;
    }

    private void onLaneEnded(Lane lane, Outcome outcome) {
        lanes.remove(lane.number);
        boolean outOfTime = outcome.status() == ExitStatus.TIMED_OUT;
        release(lane).ifPresent(task -> {
            // The policy's limit counts from the lane's start, so only its first task has had all of it.
            if (outOfTime && lane.tasksThisTurn == 1 && !lane.isTakenUp) settle(task, outcome);
            // A lane ends well with a task unfinished when that has saved itself ahead of the policy's limit.
            else if (outcome.status() == 0 && !tasks.mayRestart(task)) settle(task, Outcome.SAVED);
            else tasks.putBack(task);
        });
        if (outcome.state().equals("failed") && !outOfTime) {
            lane.returning.forEach(task -> tasks.endReturn(task, outcome));
            stop(outcome);
        } else {
            repeatReturning(lane);
        }
    }
}
