package potluck.core.allocation;

import potluck.core.Failure;
import potluck.core.NodeId;

/** A node that cannot serve a job, and why. */
public record Obstacle(NodeId node, String name, Failure failure) {}
