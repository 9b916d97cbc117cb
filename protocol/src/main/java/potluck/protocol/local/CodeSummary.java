package potluck.protocol.local;

/** A code for joining, and the address of the node that trades it for the invite. */
public record CodeSummary(String code, String host) {}
