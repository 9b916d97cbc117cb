package potluck.core.simulator;

import static potluck.core.simulator.Invariants.require;

import java.util.BitSet;
import java.util.List;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.core.array.ArrayEffect;
import potluck.core.array.ArrayTasks;
import potluck.core.array.TaskCounts;

/** Checks what an array says and does against what has truly become of its tasks, through all of its agents. */
final class ArrayInvariants {
    private final TaskList list;
    /** The tasks that have succeeded, and whose files have reached the user's directory. */
    private final BitSet safe = new BitSet();

    private final BitSet running = new BitSet();

    ArrayInvariants(TaskList list) {
        this.list = list;
    }

    void onStarted(int task, List<ArrayEffect.Settled> journal) {
        require(list.numbers().get(task), "a task runs that the array does not have");
        require(journal.stream().noneMatch(entry -> entry.task() == task), "a settled task runs again");
        require(!running.get(task), "a task runs twice at once");
        running.set(task);
        require(running.cardinality() <= list.atOnce(), "too many tasks run at once");
    }

    void onStopped(int task) {
        running.clear(task);
    }

    void onFilesArrived(int task) {
        safe.set(task);
    }

    void onSettled(ArrayEffect.Settled settled, List<ArrayEffect.Settled> journal) {
        require(
                settled.status() != 0 || safe.get(settled.task()),
                "the journal has a task as done whose results are not safe");
        require(journal.stream().noneMatch(entry -> entry.task() == settled.task()), "a task is settled twice");
    }

    void check(TaskCounts counts) {
        require(counts.done() <= safe.cardinality(), "a task counts as done whose results are not safe");
        require(
                counts.waiting() + counts.running() + counts.returning() + counts.done() + counts.failed()
                        == list.count(),
                "the counts of tasks do not add up");
    }

    void checkJournal(TaskCounts counts, List<ArrayEffect.Settled> journal) {
        require(
                counts.done()
                        == journal.stream().filter(entry -> entry.status() == 0).count(),
                "the journal and the counts disagree");
    }

    void onEnded(Outcome outcome, ArrayTasks tasks) {
        require(running.isEmpty(), "an array ends under a running task");
        require(outcome.status() != 0 || safe.equals(list.numbers()), "an array succeeds although a task is not done");
        BitSet lacking = list.numbers();
        lacking.andNot(safe);
        if (!tasks.unfinished().isEmpty())
            lacking.andNot(TaskList.parse(tasks.unfinished()).numbers());
        require(lacking.isEmpty(), "the tasks to run again leave one out");
    }
}
