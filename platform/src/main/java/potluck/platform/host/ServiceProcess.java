package potluck.platform.host;

import java.util.Optional;

/** The script {@code libexec/service}, which starts a systemd unit's agent, and the next when that one ends. */
public final class ServiceProcess {
    public static final String SCRIPT = "libexec/service";

    /** An agent exits with this to have the next one started. */
    public static final int RESTART_STATUS = 77;

    private ServiceProcess() {}

    /** Empty unless that agent is a service's. */
    public static Optional<ProcessHandle> above(ProcessHandle agent) {
        return agent.parent()
                .filter(parent ->
                        SystemFiles.read("/proc/" + parent.pid() + "/cmdline").contains("/" + SCRIPT + "\0"));
    }
}
