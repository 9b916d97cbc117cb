package potluck.protocol.local;

/** Whether one node can read this node's share, and how or why not. */
public record ShareReach(String node, boolean readable, String detail) {}
