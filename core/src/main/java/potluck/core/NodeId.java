package potluck.core;

/** A node's identity: in an agent, 24 hexadecimal digits of the hash of its public key. */
public record NodeId(String value) implements Comparable<NodeId> {
    public NodeId {
        Identifiers.require("node id", value);
    }

    @Override
    public int compareTo(NodeId other) {
        return value.compareTo(other.value);
    }

    @Override
    public String toString() {
        return value;
    }
}
