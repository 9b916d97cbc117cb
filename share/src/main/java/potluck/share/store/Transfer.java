package potluck.share.store;

import java.time.Duration;
import potluck.platform.time.Clock;

/** One job's effort to get its files into the store, as the threads that wait for those files see it. */
public final class Transfer {
    private final Clock clock;
    private volatile long advancedAtMillis;
    private volatile boolean over;

    Transfer(Clock clock) {
        this.clock = clock;
        advancedAtMillis = clock.millis();
    }

    void advance() {
        advancedAtMillis = clock.millis();
    }

    public boolean advancedWithin(Duration time) {
        return clock.millis() - advancedAtMillis < time.toMillis();
    }

    /** From now on it brings nothing more. */
    public void end() {
        over = true;
    }

    public boolean isOver() {
        return over;
    }
}
