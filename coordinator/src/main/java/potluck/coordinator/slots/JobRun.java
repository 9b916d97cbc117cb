package potluck.coordinator.slots;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import potluck.coordinator.output.Attached;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.protocol.local.JobSummary;

/** An accepted job on its way through the pool. Any thread may call it, and no method blocks. */
public interface JobRun extends Attached {
    /** What the job's record is to note. It is called on the job's own queue. */
    interface Observer {
        /** {@code before} is how the job stood until then. */
        default void placed(Attempt attempt, JobSummary before, JobSummary now) {}

        /** It has those slots, until the next of these or {@link #released}. */
        default void reserved(Attempt attempt, List<Allotment> allotments, Set<NodeId> workers) {}

        default void released(JobId allocation) {}

        /** Its ranks are about to start. */
        default void launched() {}

        /** Its ranks have ended, or are being ended. */
        default void ending() {}

        /** All that the attempt's ranks wrote is in the user's directory. Without this, some of it may be lost. */
        default void resultsSafe() {}

        /** {@code ran} tells whether the attempt before started anything. */
        default void requeued(boolean ran) {}

        /** Whether the user is to be told why it waits. */
        default boolean tellsOfWaiting() {
            return true;
        }

        /** Last, and once. It may block. */
        void ended(Outcome outcome);
    }

    void start();

    /** In place of {@link #start}. */
    default void discard() {}

    /** Has it save itself within {@code grace}, and wait again. False if it cannot, or is not running. */
    boolean recall(String reason, Duration grace);

    /** To the script or else to the ranks, of one task or of {@link SlurmPool#WHOLE_JOB}. */
    void signal(int task, int number, boolean toScript);

    /** Ends what runs of that task or of the whole job, and has it wait again. False if nothing does. It may block for a moment. */
    boolean requeue(int task);

    JobSummary summary();
}
