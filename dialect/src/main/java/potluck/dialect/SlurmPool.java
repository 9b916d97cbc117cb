package potluck.dialect;

import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.NodeSummary;

/** What Slurm's commands ask of the pool. A method that changes a job fails, with the reason, if it cannot. */
public interface SlurmPool {
    /** In place of a task's number. */
    int WHOLE_JOB = -1;

    /** The only one. */
    String PARTITION = "pool";

    /** One task of a batch array. It has an {@code outcome} once it has ended, and no start if it never ran. */
    record TaskRun(
            int task,
            int restarts,
            List<JobSummary.Place> nodes,
            @Nullable Long started,
            @Nullable Long ended,
            @Nullable Outcome outcome) {}

    /** The unfinished tasks of an array that is under way. */
    record OpenTasks(BitSet waiting, List<TaskRun> running) {}

    long wallMillis();

    String name();

    String ownNode();

    /** The policy's limit, or zero. */
    Duration longestRun();

    /** Asks every node. */
    List<NodeSummary> nodes();

    /** False for a rank, which knows only its own. */
    boolean knowsAllJobs();

    /** With the finished ones that are still on record. */
    List<JobSummary> ownJobs();

    /** Asks every node, for its unfinished ones. */
    List<JobSummary> othersJobs();

    /** Empty for another node's job. */
    Optional<JobTerms> terms(JobId job);

    Optional<OpenTasks> openTasks(JobId job);

    List<TaskRun> endedTasks(JobId job);

    /** Fills in the signs of a file's name, such as {@code %j}. */
    String expand(JobSummary job, int task, String pattern);

    void cancel(List<JobId> jobs);

    void cancelTasks(JobId job, BitSet tasks);

    void signal(JobId job, int task, int number, boolean toScript);

    void hold(JobId job, boolean isHeld);

    void requeue(JobId job, int task);
}
