package potluck.coordinator.attempt;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import potluck.core.Failure;
import potluck.node.process.NativeProgram;
import potluck.node.process.NodeStep;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;

/** Makes a port of rank 0 reachable on this machine's loopback. Each connection is carried by a command beside that rank, so it works on any network. */
final class PortForward implements Closeable {
    private static final int CHUNK = 1 << 15;
    private static final int BACKLOG = 64;

    private final Scheduler scheduler;
    private final int port;
    private final NodeStep node;
    private final ServerSocket server;
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();

    PortForward(Scheduler scheduler, int port, NodeStep node) {
        this.scheduler = scheduler;
        this.port = port;
        this.node = node;
        try {
            server = new ServerSocket(port, BACKLOG, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw Failure.cannot(
                            "cannot forward port " + port,
                            "on this machine: " + Causes.of(e),
                            "end the program that has it, or choose another port")
                    .exception();
        }
        scheduler.run(this::accept);
    }

    private void accept() {
        try {
            while (true) {
                Socket caller = server.accept();
                open.add(caller);
                scheduler.run(() -> serve(caller));
            }
        } catch (IOException e) {
            // The step has ended.
        }
    }

    private void serve(Socket caller) {
        try (caller) {
            caller.setTcpNoDelay(true);
            node.visit((far, end) -> carry(caller, far));
        } catch (IOException e) {
            // The caller finds the connection closed, as if the port were.
        } finally {
            open.remove(caller);
        }
    }

    private int carry(Socket caller, FrameStream far) throws IOException {
        // No terminal's size or kind, then the words.
        far.write(
                LocalSocket.EXEC,
                ("\0".repeat(5) + String.join("\0", NativeProgram.connecting(port)) + "\0").getBytes(US_ASCII));
        for (Frame frame = far.read(); frame.kind() != LocalSocket.EXIT; frame = far.read()) {
            if (frame.kind() == LocalSocket.STDOUT) caller.getOutputStream().write(frame.payload());
            else if (frame.kind() == LocalSocket.WANT_STDIN) scheduler.run(() -> passOne(caller, far));
        }
        return 0;
    }

    /** An empty frame is the end. */
    private static void passOne(Socket caller, FrameStream far) {
        byte[] chunk = new byte[CHUNK];
        int count;
        try {
            count = Math.max(0, caller.getInputStream().read(chunk));
        } catch (IOException e) {
            count = 0;
        }
        try {
            far.write(LocalSocket.STDIN, chunk, 0, count);
        } catch (IOException e) {
            // The reader finds the same.
        }
    }

    @Override
    public void close() {
        Quietly.close(server);
        open.forEach(Quietly::close);
    }
}
