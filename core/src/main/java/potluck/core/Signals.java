package potluck.core;

/** The signals that end processes on Linux. */
public final class Signals {
    public static final int ILLEGAL_INSTRUCTION = 4;
    public static final int KILL = 9;
    public static final int SEGMENTATION_FAULT = 11;
    public static final int TERMINATE = 15;
    public static final int BROKEN_PIPE_STATUS = ExitStatus.SIGNAL_BASE + 13;

    private static final int LAST = 64;
    private static final String[] NAMES = {
        "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
        "TERM"
    };

    private Signals() {}

    /** The signal that an exit status stands for, or 0. */
    public static int of(int status) {
        int signal = status - ExitStatus.SIGNAL_BASE;
        return signal >= 1 && signal <= LAST ? signal : 0;
    }

    public static String name(int signal) {
        return signal <= NAMES.length ? "SIG" + NAMES[signal - 1] : "signal " + signal;
    }

    /** SIGUSR1 and SIGUSR2. */
    public static boolean isForUsers(int signal) {
        return signal == 10 || signal == 12;
    }

    /** By SIGKILL or SIGTERM, also as a sandbox or a wrapper passes that on. */
    public static boolean endedByForce(WaitStatus status) {
        int signal = of(status.shellStatus());
        return signal == KILL || signal == TERMINATE;
    }
}
