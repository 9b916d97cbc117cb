package potluck.agent.api;

import java.io.IOException;
import java.io.PrintStream;
import potluck.core.Failure;

/** Calls the local agent. What the agent prints goes to this process's stdout and stderr. */
public final class AgentClient {
    /** The agent has already printed why the request failed, or the request has a status of its own. */
    public static final class Exit extends RuntimeException {
        private final int status;

        Exit(int status) {
            super(null, null, false, false);
            this.status = status;
        }

        public int status() {
            return status;
        }
    }

    private final Home home;

    public AgentClient(Home home) {
        this.home = home;
    }

    public boolean isRunning() {
        try (LocalSocket socket = LocalSocket.connect(home)) {
            return socket != null;
        }
    }

    public <T> T call(Request request, Class<T> resultType) {
        try {
            return Json.read(exchange(request), resultType);
        } catch (IOException e) {
            throw Causes.asFailure("cannot read the agent's answer", e).exception();
        }
    }

    /** For a request with no result. */
    public void send(Request request) {
        exchange(request);
    }

    private byte[] exchange(Request request) {
        byte[] result = new byte[0];
        try (LocalSocket socket = LocalSocket.connect(home)) {
            if (socket == null) throw notRunning(home).exception();
            socket.frames().write(LocalSocket.REQUEST, Json.write(request));
            AgentGreeting.await(socket, home);
            while (true) {
                Frame frame = socket.frames().read();
                if (frame.kind() == LocalSocket.RESULT) result = frame.payload();
                if (frame.kind() == LocalSocket.STDOUT) print(System.out, frame);
                if (frame.kind() == LocalSocket.STDERR) print(System.err, frame);
                if (frame.kind() != LocalSocket.EXIT) continue;
                int status = Integer.parseInt(frame.text());
                if (status != 0) throw new Exit(status);
                return result;
            }
        } catch (IOException e) {
            throw vanished(home).exception();
        }
    }

    private static void print(PrintStream stream, Frame frame) {
        stream.write(frame.payload(), 0, frame.payload().length);
        if (stream.checkError()) throw new Exit(Signals.BROKEN_PIPE_STATUS);
    }

    public static Failure notRunning(Home home) {
        if (!home.hasPool()) {
            return Failure.cannot(
                    "this machine is in no pool",
                    "there is no pool's key in " + home.stateDir(),
                    "make one with `potluck create`, or join one with `potluck join INVITE`");
        }
        return StateFile.readIfSound(home.lastFailureFile(), Failure.class)
                .orElse(Failure.cannot(
                        "the agent is not running on this machine",
                        "it was stopped, it crashed, or the machine restarted",
                        "start it with `potluck start`"));
    }

    public static Failure vanished(Home home) {
        if (PassingPool.owns(home))
            return Failure.tryAgain(
                    "lost the agent of this job's pool", "it was killed, or it crashed", "run the job again");
        return Failure.tryAgain(
                "lost the agent on this machine",
                "it was stopped or it crashed; its jobs end with it",
                "run `potluck start`, then try again; its log is " + home.logFile());
    }
}
