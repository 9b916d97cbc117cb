package potluck.platform.time;

import java.util.concurrent.TimeUnit;
import potluck.platform.host.SystemFiles;

/** The clock of leases. It never jumps back, and unlike {@code System.nanoTime} it counts suspend. */
public final class Uptime {
    private static final long CHECK_EVERY_MILLIS = 50;

    // The kernel's figure moves in steps of 10 ms, so a smaller gap is no suspend.
    private static final long SUSPEND_THRESHOLD_MILLIS = 100;

    private static long offset = sinceBoot() - awake();
    private static long checkedAt = awake();

    private Uptime() {}

    public static synchronized long millis() {
        if (awake() - checkedAt >= CHECK_EVERY_MILLIS) {
            long measured = sinceBoot() - awake();
            if (measured > offset + SUSPEND_THRESHOLD_MILLIS) offset = measured;
            checkedAt = awake();
        }
        return awake() + offset;
    }

    private static long awake() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    private static long sinceBoot() {
        String text = SystemFiles.read("/proc/uptime");
        int space = text.indexOf(' ');
        return space < 0 ? 0 : (long) (Double.parseDouble(text.substring(0, space)) * 1000);
    }
}
