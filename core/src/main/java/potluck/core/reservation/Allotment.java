package potluck.core.reservation;

import java.util.Objects;
import potluck.core.NodeId;

/** One node's part of a job. A job that takes whole nodes has every slot there, which may be more than its ranks use. */
public record Allotment(NodeId node, int ranks, int slots) {
    public Allotment {
        Objects.requireNonNull(node, "node");
        Bounds.require("ranks", ranks, 1, Bounds.NODE_SLOTS);
        Bounds.require("slots", slots, ranks, Bounds.NODE_SLOTS);
    }
}
