package potluck.core.allocation;

import java.util.List;
import potluck.core.Failure;
import potluck.core.NodeId;

/** How an attempt ended. */
sealed interface AttemptResult {
    /** The job is over. */
    record Final(Outcome outcome) implements AttemptResult {}

    /** Some nodes cannot serve, and no rank has started. */
    record Obstructed(List<Obstacle> obstacles) implements AttemptResult {}

    /** A node went away under running ranks. */
    record Lost(NodeId node, Failure failure) implements AttemptResult {}

    /** The work is to go on in another attempt, which uses up no retry. {@code why} is what to say if it cannot. */
    record Moved(NodeId from, Failure why, boolean ran) implements AttemptResult {}
}
