package potluck.agent.job.array;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.protocol.local.JobSummary;

/** Which of an array's tasks wait, run and have ended. It takes a few bits for each. Only one thread at a time may call it. */
final class ArrayTasks {
    /** One that is about to run. {@code isRepeat} if it has run to its end before, and its files were then lost. */
    record Task(int number, int restarts, boolean isRepeat) {}

    private final int total;
    private final int mostRestarts;
    private final BitSet waiting;
    private final BitSet failed = new BitSet();
    private final BitSet repeats = new BitSet();
    private final Map<Integer, Integer> restarts = new HashMap<>();
    private int lowestWaiting;
    private int waitingCount;
    private int running;
    private int failedCount;
    private int firstFailed = Integer.MAX_VALUE;
    private @Nullable Outcome firstFailure;

    ArrayTasks(TaskList list, int mostRestarts) {
        this.mostRestarts = mostRestarts;
        waiting = list.numbers();
        total = list.count();
        waitingCount = total;
    }

    /** The lowest that waits. */
    Optional<Task> take() {
        if (waitingCount == 0) return Optional.empty();
        lowestWaiting = waiting.nextSetBit(lowestWaiting);
        waiting.clear(lowestWaiting);
        waitingCount--;
        running++;
        return Optional.of(
                new Task(lowestWaiting, restarts.getOrDefault(lowestWaiting, 0), repeats.get(lowestWaiting)));
    }

    void ended(int number, Outcome outcome) {
        running--;
        if (outcome.status() != 0) fail(number, outcome);
    }

    /** Under an agent before this one. */
    void endedEarlier(int number, Outcome outcome) {
        if (number < 0 || !waiting.get(number)) return;
        waiting.clear(number);
        waitingCount--;
        if (outcome.status() != 0) fail(number, outcome);
    }

    private void fail(int number, Outcome outcome) {
        if (!failed.get(number)) failedCount++;
        failed.set(number);
        if (number > firstFailed) return;
        firstFailed = number;
        firstFailure = outcome;
    }

    /** It was running, and is not to blame. */
    void putBack(int number) {
        running--;
        queue(number);
    }

    /** It was running when its node was lost. False if that has happened too often, as to a task that crashes machines. */
    boolean lost(int number, Outcome outcome) {
        boolean again = restarts.merge(number, 1, Integer::sum) <= mostRestarts;
        if (again) putBack(number);
        else ended(number, outcome);
        return again;
    }

    /** It had succeeded, but what it wrote never arrived. */
    void repeat(int number) {
        repeats.set(number);
        queue(number);
    }

    /** The same, where nothing more will run. */
    void undelivered(int number, Outcome outcome) {
        fail(number, outcome);
    }

    private void queue(int number) {
        waiting.set(number);
        waitingCount++;
        lowestWaiting = Math.min(lowestWaiting, number);
    }

    int waiting() {
        return waitingCount;
    }

    JobSummary.Tasks counts() {
        return new JobSummary.Tasks(
                total, waitingCount, running, total - waitingCount - running - failedCount, failedCount);
    }

    int firstFailed() {
        return firstFailed;
    }

    Optional<Outcome> firstFailure() {
        return Optional.ofNullable(firstFailure);
    }

    /** Those that failed or never ran, as {@code --array} takes them. */
    String unfinished() {
        BitSet both = (BitSet) failed.clone();
        both.or(waiting);
        return TaskList.format(both);
    }
}
