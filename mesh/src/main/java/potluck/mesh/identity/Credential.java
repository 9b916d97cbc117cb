package potluck.mesh.identity;

import java.util.List;
import java.util.Optional;
import potluck.core.NodeId;
import potluck.platform.Digests;

/** What a chain proves: a node's id, and the id of the invite that let it in. For a deputy, {@code invite} goes on with the ids of the node that it acts for and of the node that runs it. */
public record Credential(NodeId node, String invite) {
    static Credential of(byte[] nodeKey, byte[] inviteKey) {
        return new Credential(new NodeId(Digests.shortHex(nodeKey)), Digests.shortHex(inviteKey));
    }

    Credential ofDeputy(byte[] deputyKey, NodeId taker) {
        return new Credential(
                new NodeId(Digests.shortHex(deputyKey)), String.join("/", invite, node.value(), taker.value()));
    }

    private Optional<List<String>> partsOfDeputy() {
        return Optional.of(invite)
                .filter(text -> text.matches(
                        "\\w+(/[0-9a-f]{%d}){2}".formatted(node.value().length())))
                .map(text -> List.of(text.split("/", -1)));
    }

    /** Of a deputy: the node that has handed it its jobs. */
    public Optional<Credential> principal() {
        return partsOfDeputy().map(parts -> new Credential(new NodeId(parts.get(1)), parts.get(0)));
    }

    Optional<NodeId> taker() {
        return partsOfDeputy().map(parts -> new NodeId(parts.get(2)));
    }
}
