package potluck.mesh.network;

import java.io.IOException;
import java.util.List;
import potluck.core.NodeId;

/** The circuits that a relay's streams may use. A relayed link never runs through another. */
interface UnrelayedStreams {
    /** Fails if {@code node} can be reached only through a relay. */
    PeerStream openUnrelayed(NodeId node, Purpose purpose) throws IOException;

    /** The members whose latest link had no relay, in no fixed order, but those whose link is still up first. */
    List<NodeId> neighbours();
}
