package potluck.core.reservation;

import java.util.Objects;
import potluck.core.NodeId;

/**
 * What a node says about itself.
 *
 * @param incarnation random and unordered, new at each start of its agent
 * @param counter its logical clock
 */
public record Peer(NodeId id, long incarnation, ResourceVector lent, boolean accepting, long counter) {
    public Peer {
        lent.requireWithinOneNode();
        Objects.requireNonNull(id, "id");
        Objects.requireNonNull(lent, "lent");
        Bounds.require("counter", counter, 0, Bounds.COUNTER);
    }
}
