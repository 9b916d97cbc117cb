package potluck.protocol.local;

import potluck.core.NodeId;

/** A row of {@code staff}. {@code present} tells whether its agent is in the pool now. */
public record StaffMember(String name, NodeId id, boolean owner, boolean present) {}
