package potluck.mesh.membership;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jgroups.Address;
import org.jgroups.BytesMessage;
import org.jgroups.Message;
import org.jgroups.protocols.Discovery;
import org.jgroups.protocols.PingData;
import org.jgroups.protocols.PingHeader;
import org.jgroups.util.Responses;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/** JGroups' discovery, fed with the nodes that {@link Introductions} has found. */
final class PoolDiscovery extends Discovery {
    private static final short PROTOCOL_ID = 1102;
    private static final int MAX_ASKED_FOR_MERGE = 8;

    private final Roster roster;
    private final Supplier<List<NodeId>> candidates;

    PoolDiscovery(Roster roster, Supplier<List<NodeId>> candidates) {
        this.roster = roster;
        this.candidates = candidates;
        setId(PROTOCOL_ID);
    }

    @Override
    public boolean isDynamic() {
        return true;
    }

    @Override
    protected void findMembers(@Nullable List<Address> members, boolean initial, Responses responses) {
        List<NodeId> asked = initial ? candidates.get() : toMergeWith();
        // Only a first discovery waits for its answers; later ones reach MERGE3 through its callback.
        if (!initial || asked.isEmpty()) responses.done();
        NodeId self = roster.self().id();
        PingData data = new PingData(local_addr, is_server, self.value(), Incarnation.physical(self)).coord(is_coord);
        for (NodeId node : asked) {
            down_prot.down(new BytesMessage(Incarnation.physical(node), marshal(data))
                    .setFlag(Message.Flag.OOB)
                    .putHeader(
                            id,
                            new PingHeader(PingHeader.GET_MBRS_REQ)
                                    .clusterName(cluster_name)
                                    .initialDiscovery(initial)));
        }
    }

    /** Nobody, in a settled pool. If every member asked every other, the cost would grow as the square. */
    private List<NodeId> toMergeWith() {
        if (!is_coord) return List.of();
        List<NodeInfo> outside = new ArrayList<>(roster.outsideView());
        Collections.shuffle(outside);
        return outside.stream().map(NodeInfo::id).limit(MAX_ASKED_FOR_MERGE).toList();
    }
}
