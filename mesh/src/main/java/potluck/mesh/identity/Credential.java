package potluck.mesh.identity;

import potluck.core.NodeId;
import potluck.platform.Digests;

/** What a chain proves: a node's id, and the id of the invite that let it in. */
public record Credential(NodeId node, String invite) {
    static Credential of(byte[] nodeKey, byte[] inviteKey) {
        return new Credential(new NodeId(Digests.shortHex(nodeKey)), Digests.shortHex(inviteKey));
    }
}
