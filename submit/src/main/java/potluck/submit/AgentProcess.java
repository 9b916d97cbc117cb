package potluck.submit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.host.Processes;
import potluck.platform.state.AgentLock;
import potluck.platform.state.Home;
import potluck.platform.time.Clock;
import potluck.platform.time.Threads;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Status;

/** Starts and stops the agent's process. */
public final class AgentProcess {
    private static final Duration START_DEADLINE = Duration.ofSeconds(90);
    private static final Duration STOP_DEADLINE = Duration.ofSeconds(20);
    private static final Pattern INHERITED = Pattern.compile(
            "PATH|HOME|USER|LOGNAME|TZ|JAVA_HOME|DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|XDG_.*|POTLUCK_(?!INVITE).*");

    private static @Nullable Process ahead;

    private final Home home;

    public AgentProcess(Home home) {
        this.home = home;
    }

    /** Starts the process that {@link #startInBackground} will use, so that it loads while this command does. */
    static void launchAhead() {
        try {
            Home home = Home.current();
            if (AgentLock.holder(home).isEmpty()) ahead = new AgentProcess(home).launch();
        } catch (IOException | FailureException e) {
            // The command meets the same, and says so.
        }
    }

    /** Ends that process, if it was not used. */
    static void dropAhead() {
        if (ahead == null) return;
        Quietly.close(ahead.getOutputStream());
        awaitExit(ahead.toHandle());
    }

    private Process launch() throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Home.installation().resolve("libexec/start-agent").toString());
        builder.environment().keySet().removeIf(name -> !INHERITED.matcher(name).matches());
        // The agent leaves this directory, and a relative home would then mean another place.
        home.ownDirectory().ifPresent(directory -> builder.environment().put("POTLUCK_HOME", directory.toString()));
        return builder.directory(new File("/")).redirectErrorStream(true).start();
    }

    /** Starts the agent in a session of its own, and returns once it is ready. */
    public Status startInBackground(StartRequest request) {
        try {
            Process agent = ahead != null ? ahead : launch();
            ahead = null;
            try (OutputStream in = agent.getOutputStream()) {
                in.write(Json.write(request));
            } catch (IOException e) {
                // It has ended already, and its own words say why.
            }
            return awaitOutcome(agent);
        } catch (IOException e) {
            throw Causes.asFailure("cannot start the agent", e).exception();
        }
    }

    private Status awaitOutcome(Process agent) throws IOException {
        CompletableFuture<Void> deadline = CompletableFuture.runAsync(
                () -> agent.descendants().forEach(ProcessHandle::destroyForcibly),
                CompletableFuture.delayedExecutor(
                        START_DEADLINE.toSeconds(), TimeUnit.SECONDS, task -> Threads.start("start-deadline", task)));
        StringBuilder noise = new StringBuilder();
        BufferedReader lines = agent.inputReader(UTF_8);
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            if (!line.startsWith("{")) {
                if (!line.endsWith(" compiler directives added"))
                    noise.append(line).append('\n');
                continue;
            }
            deadline.cancel(false);
            StartRequest.Outcome outcome = Json.read(line.getBytes(UTF_8), StartRequest.Outcome.class);
            if (outcome.status() != null) {
                agent.destroyForcibly();
                return outcome.status();
            }
            awaitExit(agent.toHandle());
            throw Objects.requireNonNull(outcome.failure()).exception();
        }
        throw Failure.cannot(
                        "the agent did not start",
                        (noise + ending(agent, deadline.isDone())).strip(),
                        "check that Java 17 or later works here, and what POTLUCK_JAVA_OPTIONS holds; see also "
                                + home.logFile())
                .exception();
    }

    private static String ending(Process agent, boolean wasTooSlow) {
        if (wasTooSlow) return "it was not ready after " + START_DEADLINE.toSeconds() + " s";
        return "it ended with status " + agent.onExit().join().exitValue();
    }

    /** Ends the agent, by force if it has stalled. False if none was running. */
    public boolean stop() {
        Optional<ProcessHandle> agent = AgentLock.holder(home);
        agent.ifPresent(process -> {
            process.destroy();
            if (isSuspended(process) || !awaitExit(process)) {
                process.destroyForcibly();
                awaitExit(process);
            }
        });
        return agent.isPresent();
    }

    /** Whether the agent's process is stopped, as by SIGSTOP. */
    public boolean isSuspended() {
        return AgentLock.holder(home).filter(AgentProcess::isSuspended).isPresent();
    }

    private static boolean isSuspended(ProcessHandle process) {
        return Processes.state(process.pid()) == 'T';
    }

    // The JDK polls slowly for a process that is no child, and counts a zombie as alive.
    private static boolean awaitExit(ProcessHandle process) {
        long deadline = Clock.machine().nanos() + STOP_DEADLINE.toNanos();
        while (Processes.isAlive(process.pid())) {
            if (Clock.machine().nanos() - deadline > 0) return false;
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
        return true;
    }
}
