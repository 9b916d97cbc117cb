package potluck.share.content;

/** A point in time, by both of this machine's clocks. */
public record Moment(long wallNanos, long monotonicNanos) {
    public static Moment now() {
        return new Moment(Stamp.nowNanos(), System.nanoTime());
    }

    /** Never too little: the wall clock can be set back, and the monotonic one stops while the machine sleeps. */
    public long elapsedNanos() {
        return Math.max(Stamp.nowNanos() - wallNanos, System.nanoTime() - monotonicNanos);
    }
}
