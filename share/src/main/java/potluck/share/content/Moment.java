package potluck.share.content;

import potluck.platform.time.Clock;

/** A point in time, by both of this machine's own clocks, since it is compared with the times of files. */
public record Moment(long wallNanos, long monotonicNanos) {
    public static Moment now() {
        return new Moment(Stamp.nowNanos(), Clock.machine().nanos());
    }

    /** One that an earlier agent has noted, of which only the wall clock's reading means anything now. */
    public static Moment at(long wallNanos) {
        return new Moment(wallNanos, Clock.machine().nanos());
    }

    /** Never too little: the wall clock can be set back, and the monotonic one stops while the machine sleeps. */
    public long elapsedNanos() {
        return Math.max(Stamp.nowNanos() - wallNanos, Clock.machine().nanos() - monotonicNanos);
    }
}
