package potluck.share.content;

import java.time.Duration;

/**
 * How long the share waits for things that may never come.
 *
 * @param mount for one step on a mount, where staging can take over
 * @param bulk for a step on a mount that moves much data, or that nothing can take over
 * @param hungMount before it tries again a mount that hung
 * @param lateStart for this node's own ticket, when a peer already asks for that job's files
 * @param stalledSource for data from a source
 */
public record Patience(Duration mount, Duration bulk, Duration hungMount, Duration lateStart, Duration stalledSource) {
    public static final Patience DEFAULT = new Patience(
            Duration.ofSeconds(2),
            Duration.ofSeconds(15),
            Duration.ofSeconds(30),
            Duration.ofSeconds(2),
            Duration.ofSeconds(15));
}
