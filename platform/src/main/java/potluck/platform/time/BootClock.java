package potluck.platform.time;

import java.util.concurrent.TimeUnit;
import potluck.platform.host.SystemFiles;

/** The clock of leases. It never jumps back, and unlike {@code System.nanoTime} it counts suspend. */
final class BootClock implements Clock {
    static final Clock INSTANCE = new BootClock();

    // The kernel's figure moves in steps of 10 ms, so a smaller gap is no suspend.
    private static final long SUSPEND_THRESHOLD_MILLIS = 100;

    private volatile long offset = sinceBoot() - awake();
    // A suspend changes this too, and it is far quicker to read.
    private volatile long wallOffset = System.currentTimeMillis() - awake();

    private BootClock() {}

    @Override
    public long millis() {
        long wall = System.currentTimeMillis() - awake();
        if (Math.abs(wall - wallOffset) > SUSPEND_THRESHOLD_MILLIS) measure(wall);
        return awake() + offset;
    }

    private synchronized void measure(long wall) {
        long measured = sinceBoot() - awake();
        if (measured > offset + SUSPEND_THRESHOLD_MILLIS) offset = measured;
        wallOffset = wall;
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
