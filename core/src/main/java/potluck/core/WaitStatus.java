package potluck.core;

/** How a process ended: it exited with {@code code}, or {@code signal}, if that is not 0, killed it. */
public record WaitStatus(int code, int signal) {
    public static final WaitStatus SUCCESS = exited(0);

    public WaitStatus {
        if (code < 0 || code > 255 || signal < 0 || signal > 127)
            throw new IllegalArgumentException("not a wait status");
    }

    public static WaitStatus exited(int code) {
        return new WaitStatus(code, 0);
    }

    public static WaitStatus killedBy(int signal) {
        return new WaitStatus(0, signal);
    }

    public boolean succeeded() {
        return equals(SUCCESS);
    }

    /** As a shell shows it in {@code $?}. */
    public int shellStatus() {
        return signal == 0 ? code : ExitStatus.SIGNAL_BASE + signal;
    }
}
