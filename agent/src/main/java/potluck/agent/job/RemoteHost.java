package potluck.agent.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.agent.process.RankEvents;
import potluck.agent.process.Supervised;
import potluck.agent.worker.JobWire;
import potluck.agent.worker.Order;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;
import potluck.protocol.Frame;
import potluck.share.ResultMerger;

/** The submitter's end of one worker's link. It turns what the worker says into events. */
final class RemoteHost implements Closeable {
    static final long MAX_SILENCE_MILLIS = 9000;

    private final Host host;
    private final NodeId node;
    private final PeerStreams links;
    private final RankEvents ranks;
    private final Consumer<AttemptEvent> events;
    private final ResultMerger results;
    private final Semaphore stdinTaken = new Semaphore(0);

    private @Nullable PeerStream link;
    private boolean closed;

    // Stays set if a read throws.
    private boolean linkBroke;
    private volatile long waitingSince = Uptime.millis();
    private volatile boolean reading = true;

    RemoteHost(Host host, PeerStreams links, RankEvents ranks, Consumer<AttemptEvent> events, ResultMerger results) {
        this.host = host;
        this.node = host.runner().id();
        this.links = links;
        this.ranks = ranks;
        this.events = events;
        this.results = results;
    }

    Host host() {
        return host;
    }

    void start(Order order) {
        Background.run(() -> {
            try {
                PeerStream opened = links.open(node, Purpose.JOB);
                if (!adopt(opened)) return;
                opened.frames().write(JobWire.ORDER, Json.write(order));
                listen(opened);

            } catch (IOException | RuntimeException e) {
                events.accept(explain(e));
            } finally {
                close();

                events.accept(new AttemptEvent.WorkerDone(node));
            }
        });
    }

    private AttemptEvent explain(Exception error) {
        if (error instanceof FailureException failed && !linkBroke) return new AttemptEvent.Broken(failed.failure());
        return new AttemptEvent.NodeLost(
                node,
                linkBroke ? "its agent closed the connection" : "cannot connect to its agent: " + Causes.of(error));
    }

    private synchronized boolean adopt(PeerStream opened) {
        if (closed) opened.close();
        else link = opened;
        return !closed;
    }

    private void listen(PeerStream opened) throws IOException {
        Results stream = new Results(opened);
        if (stream.refill()) results.accept(host.runner().name(), stream);
        stream.transferTo(OutputStream.nullOutputStream());
    }

    /** The results as a stream. Every other frame is dealt with on the way to them. */
    private final class Results extends InputStream {
        private final PeerStream source;
        private ByteBuffer chunk = ByteBuffer.allocate(0);
        private boolean done;

        Results(PeerStream source) {
            this.source = source;
        }

        /** False after the worker's last frame. */
        boolean refill() throws IOException {
            while (!chunk.hasRemaining() && !done) {
                waitingSince = Uptime.millis();
                reading = true;
                linkBroke = true;
                Frame frame = source.frames().read();
                linkBroke = false;
                reading = false;
                if (frame.kind() == JobWire.RESULTS) chunk = ByteBuffer.wrap(frame.payload());
                else if (frame.kind() == JobWire.DONE) done = true;
                else handle(frame);
            }
            return !done;
        }

        @Override
        public int read() throws IOException {
            return refill() ? chunk.get() & 0xff : -1;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            if (length == 0) return 0;
            if (!refill()) return -1;
            int count = Math.min(length, chunk.remaining());
            chunk.get(bytes, offset, count);
            return count;
        }
    }

    private void handle(Frame frame) throws IOException {
        byte[] payload = frame.payload();
        switch (frame.kind()) {
            case JobWire.STDOUT, JobWire.STDERR ->
                ranks.output(
                        ByteBuffer.wrap(payload).getInt(),
                        frame.kind() == JobWire.STDERR,
                        Arrays.copyOfRange(payload, Integer.BYTES, payload.length),
                        payload.length - Integer.BYTES);
            case JobWire.RANK_STARTED -> ranks.started((int) number(frame, 0));
            case JobWire.RANK_ENDED -> ranks.ended((int) number(frame, 0), (int) number(frame, 1));
            case JobWire.PROGRESS -> events.accept(new AttemptEvent.Fetching(node, number(frame, 0), number(frame, 1)));
            case JobWire.READY ->
                events.accept(new AttemptEvent.WorkerReady(
                        node, frame.text().startsWith("nfs") ? "nfs" : "staged", number(frame, 1)));
            case JobWire.FAILED ->
                events.accept(new AttemptEvent.WorkerFailed(node, Json.read(payload, Failure.class)));
            case JobWire.DAEMON_ENDED ->
                events.accept(new AttemptEvent.DaemonEnded(node, Json.read(payload, Supervised.Ending.class)));
            case JobWire.LEAVING -> events.accept(new AttemptEvent.NodeLost(node, frame.text()));
            case JobWire.STDIN_TAKEN -> stdinTaken.release();
            default -> {
                // A sign of life, or something that a newer worker says.
            }
        }
    }

    private static long number(Frame frame, int index) {
        return Long.parseLong(frame.text().split(" ", -1)[index]);
    }

    /** How long the worker has said nothing. Time spent waiting for our own reader does not count. */
    long silenceMillis() {
        return reading ? Uptime.millis() - waitingSince : 0;
    }

    /** Whether what the worker says is waiting for the job's own reader. */
    boolean isHeldBack() {
        return !reading;
    }

    void execute(String script) throws IOException {
        send(JobWire.EXECUTE, script.getBytes(UTF_8));
    }

    /** Blocks until rank 0 has taken the chunk. */
    void feed(byte[] chunk) throws IOException, InterruptedException {
        send(JobWire.STDIN, chunk);
        stdinTaken.acquire();
    }

    void end(Duration grace) {
        Background.run(() -> send(JobWire.END, Long.toString(grace.toMillis()).getBytes(UTF_8)));
    }

    private void send(char kind, byte[] payload) throws IOException {
        PeerStream current;
        synchronized (this) {
            current = link;
        }
        if (current == null) throw new IOException("the job has ended");
        current.frames().write(kind, payload);
    }

    @Override
    public synchronized void close() {
        closed = true;
        Quietly.close(link);
        link = null;
        stdinTaken.release();
    }
}
