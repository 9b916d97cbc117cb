package potluck.agent.control;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;

/** The Unix socket. Its directory and its mode keep other users out. */
public final class LocalServer implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalServer.class);
    private static final int MAX_CONNECTIONS = 2048;
    private static final Duration REQUEST_DEADLINE = Duration.ofSeconds(60);

    /** Deals with one command, and gives its exit status. */
    public interface Handler {
        int handle(Frame request, FrameStream frames) throws IOException, InterruptedException;
    }

    private final Path path;
    private final Handler handler;
    private final ServerSocketChannel server;
    private final Semaphore room = new Semaphore(MAX_CONNECTIONS);

    public LocalServer(Path path, Handler handler) throws IOException {
        this.path = path;
        this.handler = handler;
        Files.deleteIfExists(path);
        server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(path), 512);
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------"));
        Background.run(this::accept);
    }

    private void accept() throws IOException, InterruptedException {
        while (true) {
            room.acquire();
            LocalSocket socket = new LocalSocket(server.accept());
            Background.run(() -> {
                Background.Alarm deadline = Background.after(REQUEST_DEADLINE, socket::close);
                try (socket) {
                    converse(socket.frames(), handler, deadline::cancel);
                } finally {
                    deadline.cancel();
                    room.release();
                }
            });
        }
    }

    static void converse(FrameStream frames, Handler handler, Runnable onRequest)
            throws IOException, InterruptedException {
        String version = frames.read().text();
        Frame request = frames.read();
        onRequest.run();
        frames.write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
        int status;
        try {
            if (!version.equals(LocalSocket.CURRENT_VERSION)) {
                throw Failure.cannot(
                                "this command and the running agent are of different versions",
                                "the command speaks version " + version + ", and the agent "
                                        + LocalSocket.CURRENT_VERSION,
                                "run `potluck stop` and `potluck start` with the newer potluck")
                        .exception();
            }
            status = handler.handle(request, frames);
        } catch (IOException | RuntimeException e) {
            if (e instanceof RuntimeException && !(e instanceof FailureException)) LOG.error("a command failed", e);
            Failure failure = Causes.asFailure("the agent could not do that", e);
            frames.write(LocalSocket.STDERR, failure.render());
            status = failure.status();
        }
        frames.write(LocalSocket.EXIT, Integer.toString(status));
    }

    /** Stops taking commands, and gives those under way a moment to answer. */
    @Override
    public void close() throws IOException {
        server.close();
        Files.deleteIfExists(path);
        long deadline = Uptime.millis() + 500;
        while (room.availablePermits() < MAX_CONNECTIONS - 1 && Uptime.millis() < deadline)
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
    }
}
