package potluck.mesh.network;

import java.util.List;
import potluck.core.NodeId;

/**
 * What a node behind NAT has learned from the members that it dialled.
 *
 * @param address its router's, as they see it
 * @param keepsPorts whether the router leaves the port of a connection as it is, which lets a hole be punched
 * @param anchors some members that it keeps a link to, and so can be reached through
 */
public record Nat(String address, boolean keepsPorts, List<NodeId> anchors) {
    // As many as a newcomer to a large pool dials, so that later circuits add none.
    static final int MAX_ANCHORS = 3;
}
