package potluck.mesh.network;

import java.util.List;
import potluck.core.NodeId;
import potluck.platform.host.Endpoint;
import potluck.platform.settings.PeerAddress;

/**
 * A member, and where it was last known to listen.
 *
 * @param advertised from its {@code --advertise}
 * @param anchors as in {@link Nat}
 */
public record Contact(
        NodeId id,
        String name,
        String invite,
        List<Endpoint> endpoints,
        List<PeerAddress> advertised,
        List<NodeId> anchors) {
    public Contact(NodeId id, String name, String invite, List<Endpoint> endpoints) {
        this(id, name, invite, endpoints, List.of(), List.of());
    }
}
