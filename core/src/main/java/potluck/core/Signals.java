package potluck.core;

import java.util.List;
import java.util.Locale;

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
        "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF",
        "WINCH", "IO", "PWR", "SYS"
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

    /** Reads USR1, SIGUSR1 or 10. Bad text is an {@link IllegalArgumentException} that says why. */
    public static int parse(String text) {
        int number = text.matches("\\d{1,2}")
                ? Integer.parseInt(text)
                : List.of(NAMES).indexOf(text.toUpperCase(Locale.ROOT).replaceFirst("^SIG", "")) + 1;
        if (number < 1 || number > LAST)
            throw new IllegalArgumentException("'" + text + "' is not a signal, such as USR1, SIGTERM or 10");
        return number;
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
