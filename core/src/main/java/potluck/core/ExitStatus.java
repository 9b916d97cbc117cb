package potluck.core;

/** The exit statuses that are potluck's own. Any other is the program's. */
public final class ExitStatus {
    public static final int USAGE = 2;
    public static final int TRY_AGAIN = 75;
    public static final int TIMED_OUT = 124;
    public static final int CANNOT = 125;
    public static final int NOT_EXECUTABLE = 126;
    public static final int NOT_FOUND = 127;
    public static final int INTERRUPTED = 130;

    /** A process that a signal ended has this status plus the signal's number. */
    public static final int SIGNAL_BASE = 128;

    private ExitStatus() {}
}
