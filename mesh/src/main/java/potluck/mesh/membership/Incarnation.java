package potluck.mesh.membership;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.jgroups.Address;
import org.jgroups.stack.IpAddress;
import org.jgroups.util.UUID;
import potluck.core.NodeId;

/**
 * One run of a node's agent, and its addresses in JGroups. The logical one is the node's id and the number.
 * The physical one is the id alone, dressed as an IPv6 address: it leads to the node wherever that is now.
 */
record Incarnation(NodeId node, int number) {
    private static final int ID_BYTES = 12;
    private static final int PRIVATE_PREFIX = 0xfd000000;

    static Incarnation of(NodeInfo node) {
        return new Incarnation(node.id(), node.incarnation());
    }

    static Incarnation of(UUID address) {
        ByteBuffer bytes = ByteBuffer.allocate(16)
                .putLong(address.getMostSignificantBits())
                .putLong(address.getLeastSignificantBits());
        return new Incarnation(
                new NodeId(HexFormat.of().formatHex(bytes.array(), 0, ID_BYTES)), bytes.getInt(ID_BYTES));
    }

    static NodeId nodeOf(Address address) {
        if (address instanceof UUID logical) return of(logical).node();
        return new NodeId(
                HexFormat.of().formatHex(((IpAddress) address).getIpAddress().getAddress(), 4, 4 + ID_BYTES));
    }

    static IpAddress physical(NodeId node) {
        try {
            byte[] bytes = ByteBuffer.allocate(16)
                    .putInt(PRIVATE_PREFIX)
                    .put(HexFormat.of().parseHex(node.value()))
                    .array();
            return new IpAddress(InetAddress.getByAddress(bytes), 1);
        } catch (UnknownHostException e) {
            throw new AssertionError("sixteen bytes are an address", e);
        }
    }

    UUID logical() {
        ByteBuffer bytes = ByteBuffer.allocate(16)
                .put(HexFormat.of().parseHex(node.value()))
                .putInt(number);
        return new UUID(bytes.getLong(0), bytes.getLong(8));
    }
}
