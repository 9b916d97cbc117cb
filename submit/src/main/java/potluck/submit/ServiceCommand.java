package potluck.submit;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.platform.settings.SettingsFile;
import potluck.platform.time.Clock;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

@Command(
        name = "service",
        description = "Have systemd bring this node's agent back after a reboot.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {ServiceCommand.Enable.class, ServiceCommand.Disable.class},
        footerHeading = "%nExample:%n",
        footer = "  potluck service enable")
final class ServiceCommand extends Subcommand {
    @Override
    public Integer call() {
        throw Failure.usage(
                        "wrong usage of `potluck service`",
                        "it needs one of enable and disable",
                        "see `potluck service --help`")
                .exception();
    }

    @Command(
            name = "enable",
            description = "Start the agent at every boot, and again if it crashes. Needs no root.",
            footerHeading = "%nExample:%n",
            footer = "  potluck join - --when idle < invite.txt && potluck service enable")
    static final class Enable extends Subcommand {
        private static final Duration START_TIMEOUT = Duration.ofSeconds(60);

        @Override
        public Integer call() throws IOException {
            if (!home.hasPool()) throw home.whyNoAgent().exception();
            // A bad settings file is better reported now than at the next boot.
            SettingsFile.wouldChange(home.settingsFile(), Map.of());
            UserService service = new UserService(home);
            boolean lingers = service.linger();
            service.enable();
            if (!service.isActive() && isBusy())
                tell("The agent has jobs, so it goes on as it is until the next boot.");
            else if (!service.isActive()) handOver(service);
            tell("Enabled " + service.name() + ": the agent starts "
                    + (lingers
                            ? "at every boot."
                            : "when you log in, and stops when you log out.\nFor every boot, run: sudo loginctl enable-linger "
                                    + Text.shellWord(System.getProperty("user.name"))));
            return 0;
        }

        private boolean isBusy() {
            if (!agent.isRunning()) return false;
            String name = agent.call(new Request.GetStatus(), Status.class).name();
            return Stream.of(agent.call(new Request.ListJobs(false), JobSummary[].class))
                    .anyMatch(job -> job.submitter().equals(name)
                            || job.nodes().stream()
                                    .anyMatch(place -> place.name().equals(name)));
        }

        /** Starting it now shows that it will work at the next boot. */
        private void handOver(UserService service) {
            new AgentProcess(home).stop();
            service.start();
            long deadline = Clock.machine().nanos() + START_TIMEOUT.toNanos();
            while (!agent.isRunning()) {
                if (!service.isActive() || Clock.machine().nanos() - deadline > 0) {
                    throw Failure.cannot(
                                    "the service is enabled, but its agent did not start",
                                    "`journalctl --user -u " + service.name() + "` has its words",
                                    "`potluck start` runs the agent without systemd, or says why it cannot")
                            .exception();
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(300));
            }
        }
    }

    @Command(
            name = "disable",
            description = "No longer start the agent at boot. One that is running goes on.",
            footerHeading = "%nExample:%n",
            footer = "  potluck service disable && potluck stop")
    static final class Disable extends Subcommand {
        @Override
        public Integer call() throws IOException {
            tell((new UserService(home).disable()
                            ? "The agent no longer starts at boot."
                            : "The service was not enabled.")
                    + (agent.isRunning() ? " It is still running; `potluck stop` ends it." : ""));
            return 0;
        }
    }
}
