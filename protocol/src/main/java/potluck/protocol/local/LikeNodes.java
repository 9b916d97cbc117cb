package potluck.protocol.local;

import java.util.List;

/** Nodes on one network that have the same processor, and lend {@code slots} each. */
public record LikeNodes(List<String> names, String processor, int slots, String network) {}
