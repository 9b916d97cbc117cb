package potluck.coordinator;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import potluck.core.JobId;
import potluck.dialect.JobTerms;
import potluck.protocol.local.JobSummary;

/** This node's jobs that other nodes coordinate. Each is unfinished until its results have come back. */
public interface JobsElsewhere {
    /** What can be done to such a job. */
    sealed interface Steering {
        record Cancel() implements Steering {}

        /** {@code tasks} are numbers, with commas between them. */
        record CancelTasks(String tasks) implements Steering {}

        record Signal(int task, int number, boolean toScript) implements Steering {}

        record Hold(boolean isHeld) implements Steering {}

        record Requeue(int task) implements Steering {}
    }

    List<JobSummary> summaries();

    /** Empty unless it is one of them. It completes when the job has its record here. */
    Optional<CompletableFuture<JobSummary>> whenEnded(JobId job);

    Optional<JobTerms> terms(JobId job);

    /** False unless it is one of them. Fails if its node refuses, or is out of reach. */
    boolean steer(JobId job, Steering order);
}
