package potluck.agent.control;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import potluck.coordinator.mixed.MixedJobs;
import potluck.coordinator.output.Caller;
import potluck.core.Text;
import potluck.platform.Quietly;
import potluck.platform.time.Scheduler;
import potluck.protocol.BlockInputStream;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.TerminalStyle;

/**
 * One command on the local socket. Reads and writes block as on any stream. Between frames it needs no thread: the
 * server's selector watches it, so a job can wait for days at the cost of a descriptor.
 */
public final class Connection implements Closeable, MixedJobs.Command {
    // Closing a channel does not wake a selector that waits for it.
    private static final long GLANCE_MILLIS = 200;

    private static final long SLOW_MILLIS = 3000;

    private final SocketChannel channel;
    private final Selector watcher;
    private final Runnable onClose;
    private final FrameStream frames = new FrameStream(new Reader(), new Writer());
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile TerminalStyle style = TerminalStyle.PLAIN;

    Connection(SocketChannel channel, Selector watcher, Runnable onClose) throws IOException {
        this.channel = channel;
        this.watcher = watcher;
        this.onClose = onClose;
        channel.configureBlocking(false);
    }

    public FrameStream frames() {
        return frames;
    }

    /** Reads what it was called with. Its messages suit its terminal from then on. */
    Invocation invocation(Frame request) throws IOException {
        Invocation typed = Invocation.parse(request.payload());
        style = Objects.requireNonNullElse(typed.stderr(), TerminalStyle.PLAIN);
        return typed;
    }

    TerminalStyle style() {
        return style;
    }

    @Override
    public Caller newCaller() {
        return new Caller(frames, style);
    }

    /** A line for its stderr, unless it has gone. */
    @Override
    public void say(String line) {
        show("potluck: " + Text.printable(line) + "\n");
    }

    /** As {@link #say}, for whole lines that are safe to print. */
    void show(String message) {
        Quietly.close(() -> frames.write(LocalSocket.STDERR, style.message(message)));
    }

    /** Only before {@link #listen}. */
    @Override
    public boolean await(CompletableFuture<?> work, Runnable ifSlow) {
        try (Selector own = Selector.open()) {
            channel.register(own, SelectionKey.OP_READ);
            var unused = work.whenComplete((result, error) -> own.wakeup());
            for (long patience = SLOW_MILLIS; !work.isDone(); patience = 0) {
                if (own.select(any -> {}, patience) > 0 && frames.read().kind() == LocalSocket.INTERRUPT) return false;
                if (patience > 0 && !work.isDone()) ifSlow.run();
            }
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Passes on each further frame. When the command has gone, it closes this and runs {@code onHangUp}. */
    void listen(Consumer<Frame> onFrame, Runnable onHangUp) {
        Scheduler.Task read = () -> {
            try {
                onFrame.accept(frames.read());
                listen(onFrame, onHangUp);
            } catch (IOException e) {
                close();
                onHangUp.run();
            }
        };
        try {
            channel.register(watcher, SelectionKey.OP_READ, read);
            watcher.wakeup();
        } catch (ClosedChannelException | ClosedSelectorException | java.nio.channels.CancelledKeyException e) {
            onHangUp.run();
        }
    }

    private void await(int operation) throws IOException {
        try (Selector own = Selector.open()) {
            channel.register(own, operation);
            own.select(GLANCE_MILLIS);
        }
        if (Thread.currentThread().isInterrupted()) throw new InterruptedIOException();
    }

    @Override
    public void close() {
        if (closed.getAndSet(true)) return;
        Quietly.close(channel);
        // The descriptor is freed only when the selector next looks.
        watcher.wakeup();
        onClose.run();
    }

    private final class Reader extends BlockInputStream {
        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            while (true) {
                int count = channel.read(ByteBuffer.wrap(bytes, offset, length));
                if (count != 0 || length == 0) return count;
                await(SelectionKey.OP_READ);
            }
        }
    }

    private final class Writer extends OutputStream {
        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, length);
            while (buffer.hasRemaining()) {
                if (channel.write(buffer) == 0) await(SelectionKey.OP_WRITE);
            }
        }
    }
}
