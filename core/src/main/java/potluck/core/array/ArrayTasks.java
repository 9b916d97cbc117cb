package potluck.core.array;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;

/** Where each of an array's tasks stands. It takes a few bits for each. */
public final class ArrayTasks {
    /** The failed task with the lowest number. */
    public record FirstFailure(int task, Outcome outcome) {}

    private final int total;
    private final int mostRestarts;
    private final BitSet waiting;
    private final BitSet failed = new BitSet();
    private final BitSet repeats = new BitSet();
    private final Map<Integer, Integer> restarts = new HashMap<>();
    private int lowestWaiting;
    private int waitingCount;
    private int running;
    private int returning;
    private int done;
    private int failedCount;
    private @Nullable FirstFailure firstFailure;

    ArrayTasks(TaskList list, int mostRestarts) {
        this.mostRestarts = mostRestarts;
        waiting = list.numbers();
        total = list.count();
        waitingCount = total;
    }

    /** The lowest that waits, which then runs. */
    Optional<ArrayTask> take() {
        if (waitingCount == 0) return Optional.empty();
        lowestWaiting = waiting.nextSetBit(lowestWaiting);
        take(lowestWaiting);
        return Optional.of(
                new ArrayTask(lowestWaiting, restarts.getOrDefault(lowestWaiting, 0), repeats.get(lowestWaiting)));
    }

    /** False unless that task was waiting. */
    boolean take(int number) {
        if (number < 0 || !waiting.get(number)) return false;
        waiting.clear(number);
        waitingCount--;
        running++;
        return true;
    }

    /** A running task has failed, or has succeeded and left no file elsewhere. */
    void settle(int number, Outcome outcome) {
        running--;
        conclude(number, outcome);
    }

    /** A running task has succeeded, and its files have yet to come back. */
    void beginReturn() {
        running--;
        returning++;
    }

    /** They have come back, or never will for the reason in {@code outcome}. */
    void endReturn(int number, Outcome outcome) {
        returning--;
        conclude(number, outcome);
    }

    private void conclude(int number, Outcome outcome) {
        if (outcome.status() == 0) {
            done++;
            return;
        }
        failed.set(number);
        failedCount++;
        if (firstFailure == null || number < firstFailure.task()) firstFailure = new FirstFailure(number, outcome);
    }

    /** A running task waits again, and is not to blame. */
    void putBack(int number) {
        running--;
        queue(number);
    }

    /** Counts one more start of a running task. False if it has had too many, as one that crashes machines has. */
    boolean mayRestart(int number) {
        return restarts.merge(number, 1, Integer::sum) <= mostRestarts;
    }

    /** A returning task waits again, since its files were lost. */
    void repeat(int number) {
        returning--;
        repeats.set(number);
        queue(number);
    }

    /** Under an earlier agent, it has run to its end. */
    void hasRun(int number) {
        if (waiting.get(number)) repeats.set(number);
    }

    private void queue(int number) {
        waiting.set(number);
        waitingCount++;
        lowestWaiting = Math.min(lowestWaiting, number);
    }

    public TaskCounts counts() {
        return new TaskCounts(total, waitingCount, running, returning, done, failedCount);
    }

    /** A copy. */
    public BitSet waiting() {
        return (BitSet) waiting.clone();
    }

    public Optional<FirstFailure> firstFailure() {
        return Optional.ofNullable(firstFailure);
    }

    /** Those that failed or never ran, as {@code --array} takes them. */
    public String unfinished() {
        BitSet both = (BitSet) failed.clone();
        both.or(waiting);
        return TaskList.format(both);
    }
}
