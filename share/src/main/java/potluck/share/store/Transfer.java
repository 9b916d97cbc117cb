package potluck.share.store;

import java.time.Duration;

/** One job's effort to get its files into the store, as the threads that wait for those files see it. */
public final class Transfer {
    private volatile long advancedAtNanos = System.nanoTime();
    private volatile boolean over;

    void advance() {
        advancedAtNanos = System.nanoTime();
    }

    public boolean advancedWithin(Duration time) {
        return System.nanoTime() - advancedAtNanos < time.toNanos();
    }

    /** From now on it brings nothing more. */
    public void end() {
        over = true;
    }

    public boolean isOver() {
        return over;
    }
}
