package potluck.node.jobnet;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.platform.host.Nic;

/** How the ranks of one attempt reach each other. */
public interface JobNetwork {
    /** The interface of each machine. One that nothing will use is left out. */
    Map<NodeId, Nic> interfaces();

    /** The machines of an overlay, in the order of their addresses. Any other network has none. */
    default List<NodeId> overlay() {
        return List.of();
    }

    /** Why this network was chosen. */
    String describe();

    /** The machines that cannot be on it. If there are any, it cannot be used. */
    List<Survey.Obstacle> obstacles();

    /** Blocks while it checks that what was tested for an earlier job still holds. */
    Optional<Failure> retest();

    /** The job failed in a way that a bad network could explain. */
    void doubt();
}
