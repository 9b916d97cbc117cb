package potluck.share.content;

import java.time.Duration;

/**
 * How long the share waits for things that may never come.
 *
 * @param mount for one step on a mount, where staging can take over
 * @param bulk for a step on a mount that moves much data, or that nothing can take over
 * @param hungMount before it tries again a mount that hung
 * @param lateStart for this node's own ticket, when a peer already asks for that job's files
 * @param stalledSource for the next piece of a job's files, from a source that says that it is waiting too
 */
public record Timeouts(Duration mount, Duration bulk, Duration hungMount, Duration lateStart, Duration stalledSource) {
    public static final Timeouts DEFAULT = new Timeouts(
            Duration.ofSeconds(2),
            Duration.ofSeconds(15),
            Duration.ofSeconds(30),
            Duration.ofSeconds(2),
            Duration.ofSeconds(15));

    /** For any byte from a source. It is shorter than {@link #stalledSource}, since a source that waits says so. */
    public Duration silentSource() {
        return stalledSource.multipliedBy(2).dividedBy(3);
    }

    /** For a piece that a rank waits for, from another worker. */
    public Duration stalledPeer() {
        return stalledSource.dividedBy(3);
    }
}
