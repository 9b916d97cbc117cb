package potluck.mesh.network;

import java.util.Optional;
import potluck.core.NodeId;

/** How this node reaches the others. No method blocks. */
public interface Routes {
    /** That of the latest link, which may since have been closed for idleness. */
    Optional<Route> to(NodeId node);

    /** Empty unless some member sees this node at another address than its own. */
    Optional<Nat> nat();

    /** For how long nothing has come from any other machine. */
    long quietMillis();
}
