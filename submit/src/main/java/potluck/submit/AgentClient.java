package potluck.submit;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.Signals;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.state.Home;
import potluck.platform.state.PassingHome;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.EmbeddedAgent;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.Request;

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
        try (LocalSocket socket = connect(home)) {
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

    /** The latest of this node's. */
    Optional<JobSummary> jobNamed(String name) {
        return Stream.of(call(new Request.FindJob(name), JobSummary[].class)).findFirst();
    }

    /** For a request with no result. */
    public void send(Request request) {
        exchange(request);
    }

    /** Sends {@code first} too, and calls {@code onWantStdin} each time that the agent asks for input. */
    void converse(Request request, Frame first, Consumer<FrameStream> onWantStdin) {
        exchange(request, List.of(first), onWantStdin);
    }

    private byte[] exchange(Request request) {
        return exchange(request, List.of(), frames -> {});
    }

    private byte[] exchange(Request request, List<Frame> more, Consumer<FrameStream> onWantStdin) {
        ByteArrayOutputStream result = new ByteArrayOutputStream();
        try (LocalSocket socket = connect(home)) {
            if (socket == null) throw home.whyNoAgent().exception();
            socket.frames().write(LocalSocket.REQUEST, Json.write(request));
            try {
                for (Frame frame : more) socket.frames().write(frame.kind(), frame.payload());
            } catch (IOException e) {
                // An agent that refuses the request hangs up without reading these. Its reason is there to be read.
            }
            AgentGreeting.await(socket, home);
            while (true) {
                Frame frame = socket.frames().read();
                if (frame.kind() == LocalSocket.RESULT) result.writeBytes(frame.payload());
                if (frame.kind() == LocalSocket.STDOUT) print(System.out, frame);
                if (frame.kind() == LocalSocket.STDERR) printMessage(frame);
                if (frame.kind() == LocalSocket.WANT_STDIN) onWantStdin.accept(socket.frames());
                if (frame.kind() != LocalSocket.EXIT) continue;
                int status = Integer.parseInt(frame.text());
                if (status != 0) throw new Exit(status);
                return result.toByteArray();
            }
        } catch (IOException e) {
            throw vanished(home).exception();
        }
    }

    private static void printMessage(Frame frame) {
        boolean isFailure = RawTerminal.isTerminal(2) && frame.text().matches("potluck: .*\n  cause:  (?s).*\n");
        if (isFailure) System.err.print(OwnTerminal.ofStderr().message(frame.text()));
        else print(System.err, frame);
    }

    private static void print(PrintStream stream, Frame frame) {
        stream.write(frame.payload(), 0, frame.payload().length);
        if (stream.checkError()) throw new Exit(Signals.BROKEN_PIPE_STATUS);
    }

    public static Failure vanished(Home home) {
        if (PassingHome.is(home))
            return Failure.tryAgain(
                    "lost the agent of this job's pool", "it was killed, or it crashed", "run the job again");
        return Failure.tryAgain(
                "lost the agent on this machine",
                "it was stopped or it crashed; its jobs end with it",
                "run `potluck start`, then try again; its log is " + home.logFile());
    }

    /** Connects to the agent of {@code home}, or gives null if none is running. */
    static @Nullable LocalSocket connect(Home home) {
        if (!home.runtimeDirIsOurs()) return null;
        try {
            LocalSocket socket = new LocalSocket(SocketChannel.open(UnixDomainSocketAddress.of(home.socket())));
            socket.frames().write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
            return socket;
        } catch (IOException e) {
            return null;
        }
    }

    /** The agent's code, to run in this process. */
    static EmbeddedAgent embedded() {
        return ServiceLoader.load(EmbeddedAgent.class).findFirst().orElseThrow();
    }
}
