package potluck.agent;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.host.ServiceProcess;
import potluck.platform.host.Spawning;
import potluck.platform.state.AgentLock;
import potluck.platform.state.Home;
import potluck.platform.state.PassingHome;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.platform.time.Threads;
import potluck.protocol.local.StartRequest;
import potluck.protocol.local.Status;
import potluck.recruit.Leftovers;

/** The agent's process. */
public final class AgentMain {
    private AgentMain() {}

    /** Reads a {@link StartRequest} on stdin, and answers with one line on stdout. */
    public static void main(String[] arguments) throws IOException {
        Spawning.avoidHelper();
        AgentLog log = AgentLog.install();
        Scheduler scheduler = Scheduler.ofThisMachine();
        WarmUp.forJoining(scheduler);
        byte[] asked = System.in.readAllBytes();
        // The command that started it has ended without needing it.
        if (asked.length == 0) return;
        StartRequest request = Json.read(asked, StartRequest.class);
        try {
            serve(Home.current(), request, log, scheduler, ready -> answer(new StartRequest.Outcome(ready, null)));
        } catch (FailureException e) {
            answer(new StartRequest.Outcome(null, e.failure()));
            Runtime.getRuntime().halt(e.failure().status());
        }
    }

    private static int lastStatus(Agent agent) {
        if (agent.ousted().isDone()) return ExitStatus.CANNOT;
        boolean isServices = ServiceProcess.above(ProcessHandle.current()).isPresent();
        return isServices && agent.isRestarting() ? ServiceProcess.RESTART_STATUS : 0;
    }

    private static void answer(StartRequest.Outcome outcome) {
        byte[] line = Json.write(outcome);
        System.out.write(line, 0, line.length);
        System.out.println();
    }

    /** Never returns: the process ends with the agent. Fails if it cannot start, or is put out of the pool. */
    public static void serve(Home home, StartRequest request, Consumer<Status> onReady) {
        AgentLog log = AgentLog.install();
        Scheduler scheduler = Scheduler.ofThisMachine();
        WarmUp.forJoining(scheduler);
        serve(home, request, log, scheduler, onReady);
    }

    private static void serve(
            Home home, StartRequest request, AgentLog log, Scheduler scheduler, Consumer<Status> onReady) {
        try (FileChannel lock = AgentLock.acquire(home)) {
            Agent agent = new Agent(home, request, scheduler, Surroundings.real());
            log.writeTo(home.logFile());
            Threads.atExit("stop-agent", () -> {
                agent.stop();
                if (request.tenure().needsProcess() != 0) {
                    Leftovers.remove(home);
                    PassingHome.remove(home);
                }
                Runtime.getRuntime().halt(lastStatus(agent));
            });
            onReady.accept(agent.status());
            WarmUp.forJobs(scheduler);

            CompletableFuture.anyOf(agent.ousted(), agent.departure()).join();
            if (!agent.ousted().isDone()) {
                System.err.println("potluck: " + agent.departure().join());
                // The hook stops the agent, as it does on a signal.
                Runtime.getRuntime().exit(0);
            }
            Failure failure = agent.ousted().join();
            StateFile.write(home.lastFailureFile(), failure);
            agent.stop();
            throw failure.exception();
        } catch (IOException | RuntimeException e) {
            if (e instanceof RuntimeException && !(e instanceof FailureException))
                LoggerFactory.getLogger(AgentMain.class).error("cannot start", e);
            if (home.hasPool()) log.writeTo(home.logFile());
            throw Causes.asFailure("cannot start the agent", e).exception();
        }
    }
}
