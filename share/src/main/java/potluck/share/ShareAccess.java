package potluck.share;

/**
 * Whether this node can run jobs from another node's share.
 *
 * @param how where it reads that share, or why it cannot
 */
public record ShareAccess(boolean readable, String how) {}
