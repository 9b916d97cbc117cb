package potluck.submit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Quantities;
import potluck.mesh.identity.Enrolments;
import potluck.mesh.network.CodeDesk;
import potluck.platform.Quietly;
import potluck.platform.settings.Settings;
import potluck.protocol.local.CodeSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.RunOptions;
import potluck.protocol.local.Status;

/** The commands that bring a machine into a pool and out of it. */
final class PoolCommands {
    private PoolCommands() {}

    @Command(
            name = "create",
            sortOptions = false,
            description = {"Make a pool, and start this node's agent.", StartingCommand.REMEMBERED},
            footerHeading = "%nExample:%n",
            footer = "  potluck create physics --slots 2")
    static final class Create extends StartingCommand {
        @Parameters(arity = "0..1", paramLabel = "NAME", description = "The pool's name (default: potluck).")
        String name = "potluck";

        @Override
        public Integer call() {
            if (agent.isRunning())
                throw Enrolments.alreadyIn(agent.call(new Request.GetStatus(), Status.class)
                                .pool())
                        .exception();
            return start(name, null);
        }

        @Override
        void announce(Status status) {
            tell("Created the pool " + describe(status)
                    + "\nOn every other machine, run this. Keep it secret: it lets anyone in.");
            System.out.println("potluck join " + agent.call(new Request.GetInvite(false), String.class));
        }
    }

    @Command(
            name = "invite",
            description = "Print an invite, on a node of the owner or the staff.",
            footerHeading = "%nExample:%n",
            footer = {"  potluck invite > invite.txt", "  potluck invite --code"})
    static final class Invite extends Subcommand {
        @Option(
                names = "--retire",
                description = "First make the invite in use worthless. Those who joined with it stay.")
        boolean retire;

        @Option(names = "--code", description = "Print a few words that stand for it for a while, as for a projector.")
        boolean code;

        @Option(
                names = "--for",
                paramLabel = "DURATION",
                converter = RunOptions.DurationConverter.class,
                description = "How long the code lasts, at most 2h (default: 10m).")
        @Nullable
        Duration lifetime;

        private static final Duration USUAL_LIFETIME = Duration.ofMinutes(10);

        /** A shell makes the file of {@code > invite.txt} readable to all the machine's users. */
        private static void keepStdoutPrivate() {
            Path stdout = Path.of("/proc/self/fd/1");
            if (Files.isRegularFile(stdout))
                Quietly.close(
                        () -> Files.setPosixFilePermissions(stdout, PosixFilePermissions.fromString("rw-------")));
        }

        private int printCode(Duration lasts) {
            CodeSummary given = agent.call(new Request.GetCode(lasts), CodeSummary.class);
            String host = given.host().replaceFirst(":" + Settings.DEFAULT_PORT + "$", "");
            tell("For " + Quantities.format(lasts) + ", while this agent runs, anyone can join with:\n  potluck join "
                    + given.code() + "\nFrom another network, or a virtual machine:\n  potluck join " + given.code()
                    + " " + host);
            System.out.println(given.code());
            return 0;
        }

        @Override
        public Integer call() {
            if (lifetime != null && (!code || lifetime.isZero() || lifetime.compareTo(CodeDesk.LONGEST) > 0))
                throw Failure.usage(
                                "bad use of --for",
                                code
                                        ? "a code lasts longer than 0s, and at most "
                                                + Quantities.format(CodeDesk.LONGEST)
                                        : "only a code runs out",
                                code ? "for longer, hand out the whole invite" : "add --code")
                        .exception();
            String invite = agent.call(new Request.GetInvite(retire), String.class);
            if (code) return printCode(Objects.requireNonNullElse(lifetime, USUAL_LIFETIME));
            if (retire) tell("The old invite no longer lets anyone in. This is the new one:");
            keepStdoutPrivate();
            System.out.println(invite);
            return 0;
        }
    }

    @Command(
            name = "join",
            sortOptions = false,
            description = {"Join a pool, and start this node's agent.", StartingCommand.REMEMBERED},
            footerHeading = "%nExamples:%n",
            footer = {
                "  potluck join 7-tiger-plum-canoe",
                "  potluck join potluck1-...",
                "  potluck join invite.txt --slots 2 --when idle"
            })
    static final class Join extends StartingCommand {
        @Mixin
        InviteArgument argument;

        @Override
        public Integer call() throws IOException, InterruptedException {
            String invite = argument.read(home, options.given());
            if (invite.isBlank()) {
                throw Failure.usage(
                                "there is no invite to join with",
                                "none was given, and POTLUCK_INVITE is not set",
                                "ask the pool's owner for the output of `potluck invite`")
                        .exception();
            }
            if (home.hasPool()) Enrolments.check(home, invite);
            return start(null, invite);
        }

        @Override
        void announce(Status status) {
            tell(standing("Joined", status));
        }
    }

    @Command(
            name = "start",
            sortOptions = false,
            description = {"Start the agent of the pool already joined.", StartingCommand.REMEMBERED},
            footerHeading = "%nExample:%n",
            footer = "  potluck start --slots 4 --when 18:00-07:30")
    static final class Start extends StartingCommand {
        @Override
        public Integer call() {
            if (!home.hasPool()) throw home.whyNoAgent().exception();
            return start(null, null);
        }

        @Override
        void announce(Status status) {
            tell(standing("Back in", status));
        }
    }

    @Command(
            name = "leave",
            description = "Stop the agent, and forget the pool and its jobs.",
            footerHeading = "%nExample:%n",
            footer = "  potluck leave")
    static final class Leave extends StopCommands.Stopping {
        private static final String LOSS =
                "this node has the owner's key; without it nobody can invite, evict or set the policy again";

        @Option(names = "--force", description = "Do not ask, even on the owner's node, or if that ends jobs.")
        boolean force;

        @Override
        public Integer call() throws IOException {
            boolean owner = Files.exists(home.ownerFile());
            if (!home.hasPool() && !owner) {
                tell("This machine is in no pool.");
                return 0;
            }
            if (tellOfJobs(Request.Parting.LEAVE) && !force && !owner) confirm("leave the pool");
            if (owner && !force && !confirmed())
                throw Failure.usage(
                                "did not leave the pool", LOSS, "if that is what you want, run `potluck leave --force`")
                        .exception();
            if (owner && agent.isRunning() && Files.exists(home.recruitsDir())) dismissRecruits();
            stopAgent(Request.Parting.LEAVE);
            AgentClient.embedded().removeRecruits(home.environment()).ifPresent(this::stopForRecruits);
            new UserService(home).remove();
            for (Path record : home.forgetPool())
                tell(
                        "Kept " + record
                                + ", since it holds the only copy of a job's output or files. Delete it if you do not need those.");
            tell("Left the pool.");
            return 0;
        }

        /** Leaving deletes the only record of the batch jobs that are still queued. */
        private void stopForRecruits(Failure queued) {
            if (!force)
                throw Failure.tryAgain(
                                "did not leave the pool, since " + queued.problem(),
                                queued.cause(),
                                "mend that and run `potluck leave` again; or " + queued.remedy() + ", and add --force")
                        .exception();
            Potluck.report(queued);
        }

        private void dismissRecruits() {
            try {
                agent.send(new Request.Dismiss(List.of()));
            } catch (AgentClient.Exit | FailureException e) {
                // Once the agent has stopped, they are tried again without it.
            }
        }

        private static boolean confirmed() {
            return StopCommands.stdinIsTerminal() && StopCommands.agrees("Careful: " + LOSS + ".\nLeave anyway?");
        }
    }
}
