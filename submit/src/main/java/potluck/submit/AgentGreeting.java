package potluck.submit;

import java.io.IOException;
import potluck.core.Failure;
import potluck.platform.state.Home;
import potluck.platform.time.Threads;
import potluck.protocol.local.LocalSocket;

/** Waits for the agent's first frame. The kernel accepts connections for a stalled agent, too. */
public final class AgentGreeting implements Runnable {
    private static final long TIMEOUT_MILLIS = 15_000;

    private final LocalSocket socket;
    private volatile boolean gaveUp;

    private AgentGreeting(LocalSocket socket) {
        this.socket = socket;
    }

    public static void await(LocalSocket socket, Home home) throws IOException {
        AgentGreeting timer = new AgentGreeting(socket);
        Thread waiting = Threads.start("agent-greeting", timer);
        try {
            socket.frames().read();
        } catch (IOException e) {
            if (!timer.gaveUp) throw e;
            throw unanswered(home).exception();
        } finally {
            waiting.interrupt();
        }
    }

    static Failure unanswered(Home home) {
        return Failure.cannot(
                "the agent on this machine does not answer",
                "it has stalled, or something has stopped its process; its log is " + home.logFile(),
                "run `potluck start`, which replaces it");
    }

    @Override
    public void run() {
        try {
            Thread.sleep(TIMEOUT_MILLIS);
            gaveUp = true;
            socket.close();
        } catch (InterruptedException e) {
            // The agent answered.
        }
    }
}
