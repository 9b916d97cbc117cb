package potluck.mesh.network;

import java.util.List;
import potluck.core.NodeId;
import potluck.platform.host.Endpoint;

/** A member, and where it was last known to listen. */
public record Contact(NodeId id, String name, String invite, List<Endpoint> endpoints) {}
