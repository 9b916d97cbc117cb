package potluck.core.allocation;

import java.util.List;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;

/** What a {@link Lifecycle} is told. */
public sealed interface AllocationEvent {
    /** The time given by {@link Lifecycle#nextDeadlineMillis} has come. An early or extra tick is harmless. */
    record Tick() implements AllocationEvent {}

    /** Starts the search for slots. */
    record Begin() implements AllocationEvent {}

    /**
     * In place of {@link Begin}, for a job of this node's agent before it restarted.
     *
     * @param allotments those of its last attempt, if that may still have them
     * @param runningMillis for how long that attempt has been running, if {@link Reserved} follows to go on with it; else negative
     */
    record TakeUp(Attempt attempt, List<Allotment> allotments, long runningMillis) implements AllocationEvent {}

    /** {@link Candidates#demand} may have changed. */
    record PoolChanged() implements AllocationEvent {}

    /**
     * Every slot is committed. No machines means that one left the pool just then.
     *
     * @param maxRunMillis the policy's limit, which counts from now, or 0
     */
    record Reserved(Attempt attempt, RankMap ranks, long maxRunMillis) implements AllocationEvent {}

    /** Something that happened in one attempt, and means nothing to a later one. */
    record During(Attempt attempt, AttemptEvent event) implements AllocationEvent {}

    /** The job has read more input than another attempt could be given. */
    record InputSpent() implements AllocationEvent {}

    /** For the ranks, if they are running. */
    record Signal(int number) implements AllocationEvent {}

    /** The job must end with {@code outcome}, whatever it is doing. Its processes get SIGKILL {@code graceMillis} after SIGTERM. The first of these counts. */
    record Stop(Outcome outcome, long graceMillis) implements AllocationEvent {
        public Stop(Outcome outcome) {
            this(outcome, Work.GRACE_MILLIS);
        }
    }
}
