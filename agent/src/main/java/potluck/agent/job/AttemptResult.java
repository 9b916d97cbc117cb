package potluck.agent.job;

import java.util.List;
import potluck.agent.membership.NodeInfo;
import potluck.agent.paths.Survey;
import potluck.core.Failure;

/** How an attempt ended. */
sealed interface AttemptResult {
    /** The job is over. */
    record Final(Outcome outcome) implements AttemptResult {}

    /** Some nodes cannot serve, and no rank has started. */
    record Obstructed(List<Survey.Obstacle> obstacles) implements AttemptResult {}

    /** A node went away under running ranks. */
    record Lost(NodeInfo node, Failure failure) implements AttemptResult {}
}
