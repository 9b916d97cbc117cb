package potluck.node.process;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.host.ProcessTree;
import potluck.platform.host.Processes;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;
import potluck.protocol.process.NativeMessage;

/** The native program in the role of supervisor: a guardian, the supervisor as its child, and three pipes. */
final class SupervisorProcess {
    private static final Logger LOG = LoggerFactory.getLogger(SupervisorProcess.class);

    private final SupervisorPipes pipes;
    private final ProcessHandle guardian;
    private final Scheduler scheduler;
    private final TaskQueue posted;

    SupervisorProcess(SupervisorPipes pipes, Scheduler scheduler) {
        this.pipes = pipes;
        this.guardian = pipes.guardian();
        this.scheduler = scheduler;
        this.posted = new TaskQueue(scheduler);
    }

    int startedEarlier() {
        return pipes.started();
    }

    /** An order to a supervisor that has gone is dropped: the end of its reports says so. */
    synchronized void send(NativeMessage order) {
        try {
            pipes.orders().write(order.encode());
            pipes.orders().flush();
        } catch (IOException e) {
            LOG.debug("the supervisor has gone", e);
        }
    }

    /** Like {@link #send}, but never blocks. */
    void post(NativeMessage order) {
        posted.add(() -> send(order));
    }

    CompletableFuture<?> readReports(Consumer<NativeMessage> reader) {
        return read(pipes.reports(), frames -> deliver(NativeMessage.read(frames), reader));
    }

    CompletableFuture<?> readOutput(Consumer<ReusedFrame> reader) {
        ReusedFrame frame = new ReusedFrame(NativeMessage.NUMBERS);
        return read(pipes.output(), frames -> {
            frames.read(frame);
            deliver(frame, reader);
        });
    }

    private interface FrameReader {
        void readOne(FrameStream frames) throws IOException;
    }

    /** The result completes normally, when the supervisor has gone and all that it wrote has been read. */
    private CompletableFuture<?> read(InputStream pipe, FrameReader reader) {
        FrameStream frames = new FrameStream(pipe, OutputStream.nullOutputStream());
        return scheduler
                .call(() -> {
                    try (pipe) {
                        while (true) reader.readOne(frames);
                    }
                })
                .handle((never, end) -> true);
    }

    private static <T> void deliver(T message, Consumer<T> reader) {
        try {
            reader.accept(message);
        } catch (RuntimeException e) {
            LOG.error("cannot deal with a message of the supervisor", e);
        }
    }

    /** Those that run below the supervisor. */
    List<Long> descendants(ProcessTree machine) {
        if (!guardian.isAlive()) return List.of();
        return machine.childrenOf(guardian.pid()).stream()
                .flatMap(supervisor -> machine.below(supervisor).stream())
                .filter(Processes::isAlive)
                .toList();
    }

    /** For a supervisor that does not obey. */
    void kill() {
        guardian.descendants().forEach(ProcessHandle::destroyForcibly);
        guardian.destroyForcibly();
    }

    void disconnect() {
        pipes.close();
    }
}
