package potluck.mesh.network;

import potluck.core.reservation.Timing;
import potluck.platform.time.Clock;

/** Whether so many members are present that a late answer most often means a busy node. Any thread may ask. */
public final class PoolSize {
    // An overloaded pool may fall apart for a while, and that is the worst time for everyone to dial more eagerly.
    private static final long STAYS_VERY_LARGE_MILLIS = 60_000;

    private final Clock clock;
    private volatile long veryLargeUntilMillis = Long.MIN_VALUE;

    PoolSize(Clock clock) {
        this.clock = clock;
    }

    /** {@code members} are present now, this node included. */
    public synchronized void set(int members) {
        veryLargeUntilMillis = members > Timing.LARGE_POOL
                ? Long.MAX_VALUE
                : Math.min(veryLargeUntilMillis, clock.millis() + STAYS_VERY_LARGE_MILLIS);
    }

    boolean isVeryLarge() {
        return clock.millis() < veryLargeUntilMillis;
    }
}
