package potluck.core.allocation;

import java.util.List;
import potluck.core.Failure;
import potluck.core.NodeId;

/** What happens in one attempt at a job. */
public sealed interface AttemptEvent {
    /** The network is chosen, the files are published, and each worker has been sent its order. */
    record Ordered() implements AttemptEvent {}

    /** Some nodes cannot be on the job's network. */
    record Obstructed(List<Obstacle> obstacles) implements AttemptEvent {}

    /** Any sign of life. */
    record Heard(NodeId worker) implements AttemptEvent {}

    record WorkerReady(NodeId worker) implements AttemptEvent {}

    /** A worker says why it cannot go on. */
    record WorkerFailed(NodeId worker, Failure failure) implements AttemptEvent {}

    record NodeLost(NodeId node, String reason) implements AttemptEvent {}

    /** A node is about to be taken back. Work that can save itself has so long to do that. */
    record Recalled(NodeId node, String reason, long graceMillis) implements AttemptEvent {}

    /** The user wants the work ended and started again. */
    record Requeue() implements AttemptEvent {}

    /** The submitter cannot go on. */
    record Broken(Failure failure) implements AttemptEvent {}

    /** The step that is all of the work is {@link AllocationEffect.Doomed}, so a node that is lost after this is no reason to try again. */
    record StepDoomed(Outcome outcome) implements AttemptEvent {}

    /** Ranks cannot connect to each other after all. */
    record PathClosed(Failure failure) implements AttemptEvent {}

    record InStep(NodeId node, StepEvent event) implements AttemptEvent {}

    /** MPI has said that one rank could not connect to another. It may then wait for ever. */
    record ConnectionFailed() implements AttemptEvent {}

    /** The work has said that it is complete, so it is not to run again even if it was told to save itself. */
    record WorkComplete() implements AttemptEvent {}

    /** All that a worker's ranks wrote is on the submitter's disk. */
    record ResultsStored(NodeId worker) implements AttemptEvent {}

    /** Nothing more will come from a worker: its results are here, or else an event before this one said why not. */
    record WorkerDone(NodeId worker) implements AttemptEvent {}

    /** Some results did not reach the user's directory. It comes before {@link Delivered}. */
    record Undelivered(Failure failure) implements AttemptEvent {}

    /** The answer to {@link AllocationEffect.Deliver} and {@link AllocationEffect.SetAside}. */
    record Delivered() implements AttemptEvent {}
}
