package potluck.node.jobnet;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.platform.host.Ipv4;
import potluck.platform.host.Nic;

/** The machines on one job's overlay network. Each has the address that follows from its place in the list. */
public record OverlayPlan(List<NodeId> nodes) {
    /** As in {@code native/src/network.c}. */
    static final int MTU = 65_340;

    private static final String DEVICE = "potluck0";
    private static final int PREFIX = 16;
    // The namespace is the job's alone, so this clashes with nothing. Open MPI takes 10/8 for a private network.
    private static final int FIRST_ADDRESS = Ipv4.parse("10.77.0.1");
    private static final int IP_HEADER = 20;
    private static final int LENGTH_AT = 2;
    private static final int SOURCE_AT = 12;
    private static final int DESTINATION_AT = 16;

    Nic nicOf(NodeId node) {
        return new Nic(DEVICE, Ipv4.format(FIRST_ADDRESS + nodes.indexOf(node)), PREFIX, MTU, 0);
    }

    /** The node that a packet is for. Null unless it is a whole IPv4 packet with {@code sender}'s address as its source. */
    @Nullable
    NodeId destination(NodeId sender, byte[] packet, int length) {
        ByteBuffer header = ByteBuffer.wrap(packet);
        boolean sound =
                length >= IP_HEADER && length <= MTU && packet[0] >> 4 == 4 && header.getChar(LENGTH_AT) == length;
        return sound && sender.equals(at(header.getInt(SOURCE_AT))) ? at(header.getInt(DESTINATION_AT)) : null;
    }

    private @Nullable NodeId at(int address) {
        int index = address - FIRST_ADDRESS;
        return index >= 0 && index < nodes.size() ? nodes.get(index) : null;
    }
}
