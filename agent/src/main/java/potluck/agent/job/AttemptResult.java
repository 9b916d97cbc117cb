package potluck.agent.job;

import java.util.List;
import potluck.agent.jobnet.Survey;
import potluck.core.Failure;
import potluck.mesh.membership.NodeInfo;

/** How an attempt ended. */
sealed interface AttemptResult {
    /** The job is over. */
    record Final(Outcome outcome) implements AttemptResult {}

    /** Some nodes cannot serve, and no rank has started. */
    record Obstructed(List<Survey.Obstacle> obstacles) implements AttemptResult {}

    /** A node went away under running ranks. */
    record Lost(NodeInfo node, Failure failure) implements AttemptResult {}
}
