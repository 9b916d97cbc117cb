package potluck.agent.job;

import java.util.List;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.WaitReason;

/** What a job's thread waits for. */
sealed interface JobEvent {
    record Waiting(WaitReason reason) implements JobEvent {}

    record GaveUp(WaitReason reason) implements JobEvent {}

    record Reserved(Attempt attempt, List<Allotment> allotments) implements JobEvent {}

    record PoolChanged() implements JobEvent {}

    /** The job must end with {@code outcome}, whatever it is doing. */
    record Stop(Outcome outcome) implements JobEvent {}

    /** Something that happened in one attempt, and means nothing to a later one. */
    record During(Attempt attempt, AttemptEvent event) implements JobEvent {}
}
