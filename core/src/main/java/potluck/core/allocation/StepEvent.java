package potluck.core.allocation;

import potluck.core.Ending;
import potluck.core.WaitStatus;

/** What one node reports of a step. A negative rank is a process that another has spawned. */
public sealed interface StepEvent {
    record RankStarted(int rank) implements StepEvent {}

    record RankEnded(int rank, WaitStatus status) implements StepEvent {}

    /** The rank exits with 0 and has not called {@code MPI_Finalize}, so others may wait for it for ever. */
    record Unfinalized(int rank) implements StepEvent {}

    /** Before all others: no launcher starts after all, since the nodes serve PMI to their own ranks. */
    record ServingPmi() implements StepEvent {}

    /** Under PMI: the rank waits for all others, in {@code MPI_Init} or {@code MPI_Finalize}. */
    record AtBarrier(int rank) implements StepEvent {}

    /** Under PMI: the rank has called {@code MPI_Abort}, or has failed without finalizing MPI. */
    record Aborted(int rank, int status) implements StepEvent {}

    record DaemonEnded(Ending ending) implements StepEvent {}

    record LauncherEnded(Ending ending) implements StepEvent {}

    /** No more steps will run on the slots that are held. */
    record Finished(Outcome outcome) implements StepEvent {}

    /** A rank or the launcher has printed the sign of a program that is built with another MPI. */
    record WrongMpi() implements StepEvent {}

    /** The answer to {@link AllocationEffect.EndStep}: the processes are gone, and all their output is passed on. */
    record Drained() implements StepEvent {}
}
