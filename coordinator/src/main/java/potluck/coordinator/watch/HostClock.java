package potluck.coordinator.watch;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Turns the times of another node's clock into this node's. A reading of that clock was taken some time between its question and its answer, so the
 * quickest ones say most. Clocks drift, so a long step goes by one from its beginning and one from its end.
 */
final class HostClock {
    static final int READINGS = 12;

    private static final long LEAST_FOR_DRIFT_NANOS = 10_000_000_000L;

    private record Reading(long theirs, long offset, long error) {}

    private final Deque<Reading> latest = new ArrayDeque<>();
    private @Nullable Reading early;
    private int count;

    synchronized void add(long askedAt, long theirs, long answeredAt) {
        long error = (answeredAt - askedAt) / 2;
        Reading reading = new Reading(theirs, askedAt + error - theirs, error);
        if (early == null || (count < READINGS && error < early.error())) early = reading;
        count++;
        latest.add(reading);
        if (latest.size() > READINGS) latest.remove();
    }

    synchronized int count() {
        return count;
    }

    /** {@code error} is the most by which a time can be off, in nanoseconds. */
    record Alignment(long since, long offset, double drift, long error) {
        static final Alignment NONE = new Alignment(0, 0, 0, 0);

        long toOurs(long theirs) {
            return theirs + offset + Math.round((theirs - since) * drift);
        }
    }

    synchronized Alignment alignment() {
        if (early == null) return Alignment.NONE;
        Reading late = Collections.min(latest, Comparator.comparingLong(Reading::error));
        long between = late.theirs() - early.theirs();
        if (between >= LEAST_FOR_DRIFT_NANOS)
            return new Alignment(
                    early.theirs(),
                    early.offset(),
                    (double) (late.offset() - early.offset()) / between,
                    Math.max(early.error(), late.error()));
        Reading best = late.error() < early.error() ? late : early;
        return new Alignment(0, best.offset(), 0, best.error());
    }
}
