package potluck.mesh.identity;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.reservation.Limits;
import potluck.protocol.spec.Image;

/**
 * The owner's rules. The highest serial wins.
 *
 * @param owner the owner's node; null until a policy has arrived
 * @param evicted the names of evicted nodes, by id
 * @param retired for each retired invite, the nodes that it let in and that stay
 * @param offers the software that members may use, the newest first
 */
public record Policy(
        long serial,
        @Nullable NodeId owner,
        Limits limits,
        Map<String, String> evicted,
        Map<String, List<NodeId>> retired,
        List<Image> offers) {
    public static final Policy NONE = new Policy(0, null, Limits.NONE, Map.of(), Map.of(), List.of());

    public static Policy first(NodeId owner) {
        return new Policy(1, owner, Limits.NONE, Map.of(), Map.of(), List.of());
    }

    public boolean admits(Credential credential) {
        List<NodeId> staying = retired.get(credential.invite());
        return !evicted.containsKey(credential.node().value())
                && (staying == null || staying.contains(credential.node()));
    }

    /** Why {@code credential} is not admitted, for that node's user. */
    public Failure refusal(Credential credential) {
        return evicted.containsKey(credential.node().value())
                ? Failure.cannot(
                        "this node is no longer in the pool",
                        "the pool's owner evicted it",
                        "run `potluck leave`, and ask the owner for a new invite")
                : Failure.cannot(
                        "the pool does not accept this node's invite",
                        "the pool's owner has retired it",
                        "ask the owner for a new invite; if this node had joined, run `potluck leave` first");
    }

    public Policy withLimits(Limits changed) {
        return new Policy(serial + 1, owner, changed, evicted, retired, offers);
    }

    public Policy offering(List<Image> changed) {
        return new Policy(serial + 1, owner, limits, evicted, retired, changed);
    }

    public Policy retiring(String invite, List<NodeId> staying) {
        return keepingOnly(invite, retired.getOrDefault(invite, staying));
    }

    /** As {@link #retiring}, also if the invite was retired before with others staying. */
    public Policy keepingOnly(String invite, List<NodeId> staying) {
        Map<String, List<NodeId>> changed = new TreeMap<>(retired);
        changed.put(invite, staying);
        return new Policy(serial + 1, owner, limits, evicted, changed, offers);
    }

    public Policy evicting(NodeId node, String name) {
        Map<String, String> changed = new TreeMap<>(evicted);
        changed.put(node.value(), name);
        return new Policy(serial + 1, owner, limits, changed, retired, offers);
    }
}
