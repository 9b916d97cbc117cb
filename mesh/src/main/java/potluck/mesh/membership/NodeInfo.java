package potluck.mesh.membership;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.mesh.network.Contact;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Machine;
import potluck.platform.host.Nic;
import potluck.platform.host.RdmaPort;
import potluck.platform.settings.Labels;
import potluck.platform.settings.PortRange;

/**
 * What a node says of itself.
 *
 * @param incarnation new at each start of its agent
 * @param serial grows with each change within an incarnation
 * @param seniority of two nodes that want one name, the lower keeps it
 * @param rankNics the interfaces that its ranks may use
 * @param ports the only ports that its jobs may listen on
 * @param lentMemory how many bytes other people's jobs may use there
 */
public record NodeInfo(
        NodeId id,
        int incarnation,
        long serial,
        String name,
        long seniority,
        String invite,
        String release,
        List<Endpoint> endpoints,
        List<Nic> rankNics,
        @Nullable PortRange ports,
        List<RdmaPort> rdma,
        Machine machine,
        List<String> tags,
        boolean sandbox,
        long lentMemory,
        int slots,
        String state) {
    public static final String READY = "ready";
    public static final String PAUSED = "paused";
    public static final String IN_USE = "in-use";

    public NodeInfo {
        if (!Labels.isValid(name) || slots < 0) throw new IllegalArgumentException("not a node's description");
    }

    public boolean isReady() {
        return state.equals(READY);
    }

    public boolean sharesMachineWith(NodeInfo other) {
        return machine.key().equals(other.machine.key());
    }

    public Contact contact() {
        return new Contact(id, name, invite, endpoints);
    }

    public List<String> fabrics() {
        return rdma.stream()
                .filter(RdmaPort::isUsable)
                .map(RdmaPort::fabric)
                .distinct()
                .toList();
    }

    public NodeInfo named(String newName, long newSeniority) {
        return new NodeInfo(
                id,
                incarnation,
                serial + 1,
                newName,
                newSeniority,
                invite,
                release,
                endpoints,
                rankNics,
                ports,
                rdma,
                machine,
                tags,
                sandbox,
                lentMemory,
                slots,
                state);
    }

    public NodeInfo lending(int newSlots, String newState) {
        if (slots == newSlots && state.equals(newState)) return this;
        return new NodeInfo(
                id,
                incarnation,
                serial + 1,
                name,
                seniority,
                invite,
                release,
                endpoints,
                rankNics,
                ports,
                rdma,
                machine,
                tags,
                sandbox,
                lentMemory,
                newSlots,
                newState);
    }

    public NodeInfo on(List<Endpoint> newEndpoints, List<Nic> newRankNics, List<RdmaPort> newRdma) {
        if (endpoints.equals(newEndpoints) && rankNics.equals(newRankNics) && rdma.equals(newRdma)) return this;
        return new NodeInfo(
                id,
                incarnation,
                serial + 1,
                name,
                seniority,
                invite,
                release,
                newEndpoints,
                newRankNics,
                ports,
                newRdma,
                machine,
                tags,
                sandbox,
                lentMemory,
                slots,
                state);
    }
}
