package potluck.core.reservation;

/** Stamps a job later than every job that this node has heard of. */
final class LogicalClock {
    private long counter;

    LogicalClock(long counter) {
        this.counter = counter;
    }

    long counter() {
        return counter;
    }

    void witness(long other) {
        counter = Math.max(counter, other);
    }

    long stamp() {
        counter = Math.min(counter + 1, Bounds.COUNTER);
        return counter;
    }
}
