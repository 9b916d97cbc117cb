package potluck.agent.job.slots;

import potluck.agent.job.output.Attached;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Attempt;
import potluck.protocol.local.JobSummary;

/** An accepted job on its way through the pool. Any thread may call it, and no method blocks. */
public interface JobRun extends Attached {
    /** What the job's record is to note. It is called on the job's own queue. */
    interface Observer {
        /** {@code before} is how the job stood until then. */
        default void placed(Attempt attempt, JobSummary before, JobSummary now) {}

        default void launched() {}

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

    JobSummary summary();
}
