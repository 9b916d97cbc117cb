package potluck.core.allocation;

import potluck.core.Ending;
import potluck.core.Failure;
import potluck.core.WaitStatus;
import potluck.core.ranks.RankState;

/**
 * What one node says of its part in a step. It is the same on the submitter's node and on a worker, whose reports come
 * as JSON. A negative rank is a process that another has spawned.
 */
public sealed interface StepReport extends StepEvent {
    /** At most once for each rank, as is {@link RankEnded}. */
    record RankStarted(int rank) implements StepReport {}

    record RankEnded(int rank, WaitStatus status) implements StepReport {}

    /** Before its end: the rank exits with 0 and has not called {@code MPI_Finalize}, so others may wait for it for ever. */
    record Unfinalized(int rank) implements StepReport {}

    /** Before its end: a rank has made the file that {@code $POTLUCK_FINISHED} names. */
    record Complete() implements StepReport {}

    /** Before its end: the observer has seen a fatal signal. {@code leavesCore} tells whether the node writes core files where ranks run. */
    record Crashed(RankState rank, boolean leavesCore) implements StepReport {}

    /**
     * Under PMI: the rank waits for all others, in {@code MPI_Init} or {@code MPI_Finalize}.
     *
     * @param barrier counts the rank's barriers from 1
     * @param pairs the keys and values that it has put since the one before
     */
    @SuppressWarnings("ArrayRecordComponent") // It is only passed on.
    record AtBarrier(int rank, int barrier, byte[] pairs) implements StepReport {}

    /** Under PMI: the rank has called {@code MPI_Abort}, or has failed without finalizing MPI. */
    record Aborted(int rank, int status) implements StepReport {
        public Aborted {
            status &= 0xff;
        }
    }

    /** The launcher has called the stub as it would ssh. {@code line} is the words after the host, with spaces between. */
    record StubCalled(long call, String host, String line) implements StepReport {}

    /** A rank has called one of Slurm's commands. {@code invocation} is as the command would have sent it to an agent. */
    @SuppressWarnings("ArrayRecordComponent") // It is only passed on.
    record Asked(long call, byte[] invocation) implements StepReport {}

    /** Some of what the launcher has printed. */
    record LauncherSaid(String words) implements StepReport {}

    /** The process that was started for {@code call} has ended: the launcher, a daemon, or the parent of a node's ranks. */
    record Exited(long call, Ending ending) implements StepReport {}

    /** One of the files that ranks wrote in their home, which does not come back. */
    record LeftInHome(String path) implements StepReport {}

    /** The step cannot go on there. */
    record Failed(Failure failure) implements StepReport {}

    /** The node cannot go on, where another could. */
    record Leaving(String reason) implements StepReport {}

    /** The answer to {@link AllocationEffect.EndStep}: the processes are gone, and all their output is passed on. */
    record Drained() implements StepReport {}
}
