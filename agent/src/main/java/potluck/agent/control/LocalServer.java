package potluck.agent.control;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.reservation.Timing;
import potluck.platform.Causes;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.TerminalStyle;

/** The Unix socket. Its directory and its mode keep other users out. */
public final class LocalServer implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalServer.class);
    private static final Duration REQUEST_DEADLINE = Duration.ofSeconds(60);
    private static final Duration CLOSING_TIMEOUT = Duration.ofMillis(500);

    /** Deals with one command, and gives its exit status. */
    public interface Handler {
        CompletableFuture<Integer> handle(Frame request, Connection command) throws IOException;
    }

    interface Answer {
        CompletableFuture<Integer> to(Frame request) throws IOException;
    }

    private final Scheduler scheduler;
    private final Path path;
    private final Handler handler;
    private final ServerSocketChannel server;
    private final Selector watcher = Selector.open();
    private final Semaphore room = new Semaphore(Timing.MAX_COMMANDS);

    public LocalServer(Scheduler scheduler, Path path, Handler handler) throws IOException {
        this.scheduler = scheduler;
        this.path = path;
        this.handler = handler;
        Files.deleteIfExists(path);
        server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(path), 512);
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------"));
        server.configureBlocking(false).register(watcher, SelectionKey.OP_ACCEPT);
        scheduler.run(this::watch);
    }

    private void watch() throws IOException {
        try (watcher) {
            while (!Thread.currentThread().isInterrupted()) watcher.select(this::onReady);
        }
    }

    private void onReady(SelectionKey key) {
        try {
            key.interestOps(0);
        } catch (java.nio.channels.CancelledKeyException e) {
            return;
        }
        scheduler.run(key.attachment() instanceof Scheduler.Task read ? read : () -> accept(key));
    }

    private void accept(SelectionKey key) throws InterruptedException {
        room.acquire();
        Connection command = null;
        try {
            SocketChannel channel = server.accept();
            if (channel != null) command = new Connection(channel, watcher, room::release);
        } catch (IOException e) {
            if (server.isOpen()) LOG.warn("cannot accept a command: {}", e.toString());
            // Most likely there are no descriptors left, and trying at once would spin.
            Thread.sleep(200);
        }
        synchronized (this) {
            if (key.isValid())
                key.interestOps(SelectionKey.OP_ACCEPT).selector().wakeup();
        }
        if (command == null) room.release();
        else serve(command);
    }

    private void serve(Connection command) {
        Scheduler.Timer deadline = scheduler.after(REQUEST_DEADLINE, command::close);
        try {
            var unused = converse(command.frames(), command::style, request -> {
                        deadline.cancel();
                        return handler.handle(request, command);
                    })
                    .whenComplete((status, error) -> command.close());
        } catch (IOException e) {
            // It hung up, or is no command of ours.
            command.close();
        } finally {
            deadline.cancel();
        }
    }

    /** Completes when the status has been sent. */
    static CompletableFuture<Integer> converse(FrameStream frames, Supplier<TerminalStyle> style, Answer answer)
            throws IOException {
        String version = frames.read().text();
        Frame request = frames.read();
        frames.write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
        CompletableFuture<Integer> status;
        try {
            requireOurs(version);
            status = answer.to(request);
        } catch (IOException | RuntimeException | LinkageError e) {
            status = CompletableFuture.failedFuture(e);
        }
        return status.handle((code, error) -> sendEnd(frames, style.get(), code, error));
    }

    private static void requireOurs(String version) {
        if (version.equals(LocalSocket.CURRENT_VERSION)) return;
        throw Failure.cannot(
                        "this command and the running agent are of different versions",
                        "the command speaks version " + version + ", and the agent " + LocalSocket.CURRENT_VERSION,
                        "run `potluck stop` and `potluck start` with the newer potluck")
                .exception();
    }

    private static int sendEnd(
            FrameStream frames, TerminalStyle style, @Nullable Integer code, @Nullable Throwable error) {
        if (error != null && Causes.isBug(error)) LOG.error("a command failed", error);
        Failure failure = error == null ? null : Causes.asFailure("the agent could not do that", error);
        int status = failure == null ? Objects.requireNonNull(code) : failure.status();
        try {
            if (failure != null) frames.write(LocalSocket.STDERR, style.message(failure.render()));
            frames.write(LocalSocket.EXIT, Integer.toString(status));
        } catch (IOException e) {
            // The command has gone.
        }
        return status;
    }

    /** Stops taking commands, and gives those under way a moment to answer. */
    @Override
    public void close() throws IOException {
        synchronized (this) {
            server.close();
        }
        watcher.wakeup();
        Files.deleteIfExists(path);
        long deadline = scheduler.millis() + CLOSING_TIMEOUT.toMillis();
        while (room.availablePermits() < Timing.MAX_COMMANDS && scheduler.millis() < deadline)
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
    }
}
