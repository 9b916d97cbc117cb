package potluck.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.host.Processes;
import potluck.platform.host.ServiceProcess;
import potluck.platform.state.AgentLock;
import potluck.protocol.local.Request;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Status;
import potluck.protocol.local.Tenure;

/** The commands that end this node's agent. */
final class StopCommands {
    private StopCommands() {}

    abstract static class Stopping extends Subcommand {
        @Option(names = "--now", description = "Give no job time to save itself.")
        boolean now;

        /** Says what becomes of the jobs. Gives whether there are any. */
        final boolean tellOfJobs(Request.Parting parting) {
            List<String> lines = ask(() -> List.of(agent.call(new Request.ListAffected(parting), String[].class)))
                    .orElse(List.of());
            lines.forEach(Subcommand::tell);
            return !lines.isEmpty();
        }

        /** An agent that has stalled, or is of another version, is ended without being asked anything. */
        private <T> Optional<T> ask(Supplier<T> question) {
            if (new AgentProcess(home).isSuspended() || !agent.isRunning()) return Optional.empty();
            try {
                return Optional.of(question.get());
            } catch (AgentClient.Exit | FailureException e) {
                return Optional.empty();
            }
        }

        final void confirm(String verb) {
            if (stdinIsTerminal() && !agrees("Go on?"))
                throw Failure.usage("did not " + verb, "you did not answer yes", "with --force, potluck does not ask")
                        .exception();
        }

        /** False if none was running. */
        final boolean stopAgent(Request.Parting parting) {
            boolean asked = ask(() -> agent.call(new Request.WindDown(parting, now), Boolean.class))
                    .isPresent();
            return new AgentProcess(home).stop() || asked;
        }
    }

    @Command(
            name = "stop",
            description = "Stop the agent, and the jobs that use this node.",
            footerHeading = "%nExample:%n",
            footer = "  potluck stop && potluck start --slots 2")
    static final class Stop extends Stopping {
        @Option(names = "--force", description = "Do not ask, even if that ends jobs.")
        boolean force;

        @Override
        public Integer call() {
            if (tellOfJobs(Request.Parting.STOP) && !force) confirm("stop");
            tell(
                    stopAgent(Request.Parting.STOP)
                            ? "Stopped. `potluck start` brings this node back."
                            : "The agent was not running.");
            return 0;
        }
    }

    @Command(
            name = "restart",
            description = "Replace the agent, as after an upgrade. Patient jobs go on if they can.",
            footerHeading = "%nExample:%n",
            footer = "  potluck restart")
    static final class Restart extends Stopping {
        @Option(names = "--force", description = "Do not ask, even if that ends jobs.")
        boolean force;

        @Override
        public Integer call() {
            if (!home.hasPool()) throw home.whyNoAgent().exception();
            if (tellOfJobs(Request.Parting.RESTART) && !force) confirm("restart");
            Optional<ProcessHandle> service = AgentLock.holder(home).flatMap(ServiceProcess::above);
            stopAgent(Request.Parting.RESTART);
            Status status = service.flatMap(this::nextAgentOf)
                    .orElseGet(() -> new AgentProcess(home)
                            .startInBackground(new StartRequest(null, null, Map.of(), Tenure.UNLIMITED)));
            tell(StartingCommand.standing("Back in", status));
            StartingCommand.notices(status);
            return 0;
        }

        /** Empty if the service has ended, and so starts none. */
        private Optional<Status> nextAgentOf(ProcessHandle service) {
            while (!agent.isRunning()) {
                if (!Processes.isAlive(service.pid())) return Optional.empty();
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            }
            return Optional.of(agent.call(new Request.GetStatus(), Status.class));
        }
    }

    static boolean agrees(String question) {
        System.err.print(question + " [y/N] ");
        try {
            // Unbuffered, so that the answer to a second question is not taken too.
            StringBuilder answer = new StringBuilder();
            for (int next = System.in.read(); next >= 0 && next != '\n'; next = System.in.read())
                answer.append((char) next);
            return answer.toString().strip().matches("(?i)y|yes");
        } catch (IOException e) {
            return false;
        }
    }

    static boolean stdinIsTerminal() {
        try {
            String target = Files.readSymbolicLink(Path.of("/proc/self/fd/0")).toString();
            return target.startsWith("/dev/pts/") || target.startsWith("/dev/tty");
        } catch (IOException e) {
            return false;
        }
    }
}
