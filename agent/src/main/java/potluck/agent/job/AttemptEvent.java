package potluck.agent.job;

import potluck.agent.jobnet.NetworkPlanner;
import potluck.agent.process.Supervised;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.share.PublishedJob;

/** What happens in one attempt at a job. */
sealed interface AttemptEvent {
    record NetworkPlanned(NetworkPlanner.Plan plan) implements AttemptEvent {}

    /** Ranks cannot connect to each other after all. */
    record PathClosed(Failure failure) implements AttemptEvent {}

    record Published(PublishedJob job) implements AttemptEvent {}

    record WorkerReady(NodeId node, String files, long fetchedBytes) implements AttemptEvent {}

    record Fetching(NodeId node, long bytes, long totalBytes) implements AttemptEvent {}

    /** A worker says why it cannot go on. */
    record WorkerFailed(NodeId node, Failure failure) implements AttemptEvent {}

    record NodeLost(NodeId node, String reason) implements AttemptEvent {}

    /** This node cannot go on. */
    record Broken(Failure failure) implements AttemptEvent {}

    record RankStarted(int rank) implements AttemptEvent {}

    record RankEnded(int rank, int status) implements AttemptEvent {}

    record DaemonEnded(NodeId node, Supervised.Ending ending) implements AttemptEvent {}

    record LauncherEnded(Supervised.Ending ending) implements AttemptEvent {}

    /** Nothing more will come from a worker. */
    record WorkerDone(NodeId node) implements AttemptEvent {}
}
