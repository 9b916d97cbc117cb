package potluck.coordinator.array;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.output.JobOutput;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.core.array.ArrayTasks;
import potluck.core.array.TaskCounts;
import potluck.platform.RawPaths;

/** What an array tells its user. */
final class ArrayReport {
    private static final int MAX_FAILURES_TOLD = 10;
    private static final int MAX_LIST_SHOWN = 1000;

    private final JobOutput output;
    private final Path listFile;
    private int failuresTold;

    /** A list that is too long for a message goes to {@code listFile}. */
    ArrayReport(JobOutput output, Path listFile) {
        this.output = output;
        this.listFile = listFile;
    }

    void progress(TaskCounts tasks) {
        output.liveProgress(tasks.describe());
    }

    void failed(int task, Outcome outcome) {
        if (++failuresTold <= MAX_FAILURES_TOLD && outcome.failure() != null)
            output.warn("task " + task + ": " + outcome.failure().problem());
        if (failuresTold == MAX_FAILURES_TOLD + 1) output.warn("more tasks fail; they are listed at the end");
    }

    void runsAgain(int count, String tasks) {
        output.warn("running " + (count == 1 ? "task " : "tasks ") + tasks + " again");
    }

    /** {@code stop} is what ended the array early, if anything did. */
    Outcome outcome(ArrayTasks tasks, @Nullable Outcome stop) {
        Outcome cause = stop != null
                ? stop
                : tasks.firstFailure().map(ArrayTasks.FirstFailure::outcome).orElse(Outcome.SUCCESS);
        Failure why = cause.failure();
        TaskCounts counts = tasks.counts();
        if (why == null || counts.done() == counts.total()) return cause;
        String again = "--array " + listed(tasks.unfinished());
        if (stop != null) {
            if (counts.done() > 0)
                output.warn(
                        counts.done() + " of " + counts.total() + " tasks are done; to run the others, use " + again);
            return stop;
        }
        return Outcome.failed(new Failure(
                counts.failed() + " of " + Text.count(counts.total(), "task") + " failed",
                "task " + tasks.firstFailure().orElseThrow().task() + ": " + why.problem() + " (" + why.cause() + ")",
                "mend that, then run them again with " + again,
                cause.status()));
    }

    private String listed(String list) {
        if (list.length() <= MAX_LIST_SHOWN) return list;
        try {
            return Text.shellWord("@" + RawPaths.text(Files.writeString(listFile, list + "\n")));
        } catch (IOException e) {
            return list;
        }
    }
}
