package potluck.mesh;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import potluck.platform.time.Clock;

/** Real time, which a test can push forward. */
public final class SkippingClock implements Clock {
    private final AtomicLong skipped = new AtomicLong();

    public void skip(Duration time) {
        skipped.addAndGet(time.toMillis());
    }

    @Override
    public long millis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime()) + skipped.get();
    }
}
