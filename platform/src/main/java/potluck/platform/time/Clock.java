package potluck.platform.time;

/** The only source of time. A test replaces {@link #millis}, and may leave the other readings as the machine's. */
public interface Clock {
    /**
     * For the entry of a process, and for times that are compared with the kernel's own, such as a file's. All else is
     * handed its clock.
     */
    static Clock machine() {
        return BootClock.INSTANCE;
    }

    /** For deadlines. It never goes back, counts suspend, and means nothing on another machine. */
    long millis();

    /** For measuring and for short waits. It is the kernel's monotonic clock, which stands still during suspend. */
    default long nanos() {
        return System.nanoTime();
    }

    /** Since 1970, for records and for people. It can jump either way. */
    default long wallMillis() {
        return System.currentTimeMillis();
    }
}
