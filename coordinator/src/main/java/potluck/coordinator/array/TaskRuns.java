package potluck.coordinator.array;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.allocation.Outcome;
import potluck.core.array.ArrayTask;
import potluck.dialect.SlurmPool;
import potluck.platform.state.JsonLines;
import potluck.platform.time.Clock;
import potluck.protocol.local.JobSummary;

/** Where and when the tasks of a batch array have run, for Slurm's commands. The file has a line of JSON for each that has ended. */
public final class TaskRuns {
    private static final Logger LOG = LoggerFactory.getLogger(TaskRuns.class);
    private static final String FILE = "task-runs";

    private final @Nullable Path file;
    private final Clock clock;
    // Those that run, and those whose files are on their way.
    private final Map<Integer, SlurmPool.TaskRun> open = new HashMap<>();

    /** {@code directory} is the job's own, or null if no record is wanted. Only one thread at a time may call it. */
    TaskRuns(@Nullable Path directory, Clock clock) {
        file = directory == null ? null : directory.resolve(FILE);
        this.clock = clock;
    }

    void started(ArrayTask task, List<JobSummary.Place> nodes) {
        open.put(
                task.number(),
                new SlurmPool.TaskRun(task.number(), task.restarts(), nodes, clock.wallMillis(), null, null));
    }

    /** Those that are not among the {@code waiting} again. */
    List<SlurmPool.TaskRun> running(BitSet waiting) {
        return open.values().stream().filter(run -> !waiting.get(run.task())).toList();
    }

    void ended(int task, Outcome outcome) {
        SlurmPool.TaskRun run = Objects.requireNonNullElse(
                open.remove(task), new SlurmPool.TaskRun(task, 0, List.of(), null, null, null));
        if (file == null) return;
        try {
            Files.write(
                    file,
                    JsonLines.line(new SlurmPool.TaskRun(
                            task, run.restarts(), run.nodes(), run.started(), clock.wallMillis(), outcome)),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.APPEND);
        } catch (IOException e) {
            LOG.debug("cannot write {}", file, e);
        }
    }

    /** The array has ended under those that have started and not ended. */
    void endAll(Outcome outcome) {
        List.copyOf(open.keySet()).forEach(task -> ended(task, outcome));
    }

    /** The last run of each task that has ended. */
    public static List<SlurmPool.TaskRun> read(Path directory) {
        Map<Integer, SlurmPool.TaskRun> runs = new HashMap<>();
        for (SlurmPool.TaskRun run : JsonLines.read(directory.resolve(FILE), SlurmPool.TaskRun.class))
            runs.put(run.task(), run);
        return List.copyOf(runs.values());
    }
}
