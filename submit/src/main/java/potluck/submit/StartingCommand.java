package potluck.submit;

import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Text;
import potluck.platform.settings.SettingsFile;
import potluck.protocol.local.Request;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Status;

/** A command that ends with the agent running. */
abstract class StartingCommand extends Subcommand {
    static final String REMEMBERED =
            "Options are remembered in settings.toml; an empty value, as in --listen '', forgets one.";

    @Mixin
    NodeOptions options;

    /** Says that the agent is ready. */
    abstract void announce(Status status);

    final int start(@Nullable String poolName, @Nullable String invite) {
        StartRequest request = new StartRequest(poolName, invite, options.given(), options.tenure());
        AgentProcess process = new AgentProcess(home);
        Optional<Status> running = poolName == null ? running(process) : Optional.empty();
        if (running.isPresent() && !options.foreground) {
            if (SettingsFile.wouldChange(home.settingsFile(), options.given())) {
                throw Failure.cannot(
                                "the agent is already running, with other options",
                                "options take effect when it starts, and a restart would end its jobs",
                                "run `potluck stop`, then this command again")
                        .exception();
            }
            Status before = running.get();
            Status now = invite == null ? before : agent.call(new Request.Rejoin(invite), Status.class);
            tell(standing(before.alone() ? "Back in" : "Already in", now));
            notices(now);
            return 0;
        }
        Consumer<Status> onReady = status -> {
            announce(status);
            notices(status);
        };
        if (options.foreground) AgentClient.embedded().serve(home.environment(), request, onReady);
        else onReady.accept(process.startInBackground(request));
        return 0;
    }

    /** An agent that has stalled is ended, so that a new one can take its place. */
    private Optional<Status> running(AgentProcess process) {
        if (!process.isSuspended()) {
            if (!agent.isRunning()) return Optional.empty();
            try {
                return Optional.of(agent.call(new Request.GetStatus(), Status.class));
            } catch (FailureException e) {
                tell("potluck: " + e.failure().problem());
            }
        }
        if (process.stop()) tell("Ended the agent that had stalled.");
        return Optional.empty();
    }

    /** {@code words} are such as "Back in". A node that has found nobody does not say them. */
    static String standing(String words, Status status) {
        return status.alone()
                ? "The agent runs" + role(status) + ", but it is alone."
                : words + " the pool " + describe(status);
    }

    static String describe(Status status) {
        return status.pool() + role(status) + ". " + poolSize(status);
    }

    private static String role(Status status) {
        return " as " + status.name() + " (" + status.address() + ":" + status.port() + "), lending "
                + Text.count(status.slots(), "slot");
    }

    static String poolSize(Status status) {
        return "The pool has " + Text.count(status.nodes(), "node") + " and " + Text.count(status.poolSlots(), "slot")
                + ".";
    }

    static void notices(Status status) {
        status.notices().forEach(Subcommand::warn);
    }
}
