package potluck.node.reservation;

import java.util.HashMap;
import java.util.Map;
import java.util.function.IntSupplier;
import potluck.core.NodeId;
import potluck.core.reservation.Event;
import potluck.mesh.membership.Messenger;
import potluck.protocol.local.RunOptions;

/** Has a node and its deputies tell each other how many slots they use, since the pool's limit is for them all. Only the reservation loop calls it. */
final class KinSlots {
    static final Messenger.Topic<Integer> TOPIC = new Messenger.Topic<>("kin-slots", Integer.class);

    private final Messenger messenger;
    // What each has said.
    private final Map<NodeId, Integer> kin = new HashMap<>();
    private int told;

    KinSlots(Messenger messenger) {
        this.messenger = messenger;
    }

    void met(NodeId node, int own) {
        kin.putIfAbsent(node, 0);
        tell(own);
    }

    void heard(NodeId node, int slots) {
        kin.put(node, Math.max(0, Math.min(slots, RunOptions.MAX_RANKS)));
    }

    /** False if it was no kin. */
    boolean lost(NodeId node) {
        return kin.remove(node) != null;
    }

    Event total() {
        return new Event.KinUses(
                kin.values().stream().mapToInt(Integer::intValue).sum());
    }

    void tellIfChanged(IntSupplier own) {
        if (!kin.isEmpty() && own.getAsInt() != told) tell(own.getAsInt());
    }

    private void tell(int own) {
        told = own;
        kin.keySet().forEach(node -> messenger.send(node, TOPIC, own));
    }
}
