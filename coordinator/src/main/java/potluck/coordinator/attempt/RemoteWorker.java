package potluck.coordinator.attempt;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.StepReport;
import potluck.core.ranks.RankState;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.node.process.NodeStep;
import potluck.node.process.Supervisors;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;
import potluck.protocol.BlockInputStream;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;
import potluck.protocol.files.FileService;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.StepOrder;
import potluck.share.content.JobTicket;

/** The submitter's end of {@link JobProtocol} with one worker. Only feeding, visiting and the readers block. */
final class RemoteWorker implements Closeable {
    interface Listener {
        void event(AttemptEvent event);

        void fetching(JobProtocol.Fetching report);

        void ready(JobProtocol.Ready report);

        void report(int step, StepReport report);

        /** May block. */
        void output(int step, int rank, boolean stderr, byte[] bytes, int length);

        /** Reads them all, or fails. Returns whether all are stored. */
        boolean results(InputStream in);

        /** Answers its calls on the user's files, until it has gone. */
        void serveFiles(FrameStream calls, LastingProcess.Place place, boolean resumes, Scheduler scheduler)
                throws IOException;

        /** What it may read. */
        Optional<FileService> software();
    }

    /** One step's part on the worker. It is drained when the worker has said so and its output has been read, which come by different streams. */
    private static final class Part {
        final CompletableFuture<Boolean> outputRead = new CompletableFuture<>();
        final CompletableFuture<Boolean> drained = new CompletableFuture<>();
        final BlockingQueue<Boolean> inputTaken = new LinkedBlockingQueue<>();
        // What the worker must hear again after a restart. Only the queue touches it.
        final List<Frame> told = new ArrayList<>();
        volatile boolean hasBegun;
        // Without it, a keeper that is full would wait for ever.
        volatile JobProtocol.@Nullable ToStep acknowledgement;
        volatile long framesRead;
        volatile boolean inputOnItsWay;
    }

    private record Ordered(JobProtocol.Order order, JobTicket ticket) {}

    private static final long BETWEEN_TRIES_MILLIS = 300;

    private final Scheduler scheduler;
    private final PeerStreams streams;
    private final Supervisors supervisors;
    private final NodeId node;
    private final Listener listener;
    private final Runnable onClose;
    private final TaskQueue outgoing;
    private final Object serving = new Object();
    private final WorkerQuestions questions = new WorkerQuestions(question -> send(question, null));
    private final Map<Integer, Part> steps = new ConcurrentHashMap<>();

    private final List<PeerStream> open = new ArrayList<>();
    private volatile @Nullable PeerStream control;

    private volatile @Nullable Ordered ordered;
    private volatile boolean hasStarted;
    private volatile boolean hasResumed;
    private volatile int meetingPort;
    // Only the queue touches it.
    private boolean isCollecting;
    private volatile boolean isTakingResults;
    private boolean closed;

    RemoteWorker(
            Scheduler scheduler,
            PeerStreams streams,
            Supervisors supervisors,
            NodeId node,
            Listener listener,
            Runnable onClose) {
        this.supervisors = supervisors;
        this.scheduler = scheduler;
        this.streams = streams;
        this.node = node;
        this.listener = listener;
        this.onClose = onClose;
        outgoing = new TaskQueue(scheduler);
    }

    NodeId node() {
        return node;
    }

    void order(JobProtocol.Order order, JobTicket ticket) {
        ordered = new Ordered(order, ticket);
        outgoing.add(() -> {
            hasStarted = order.outages().resumes();
            try {
                if (hasStarted) reconnect(order);
                else connect(order);
            } catch (IOException e) {
                finish(new AttemptEvent.NodeLost(node(), "cannot connect to its agent: " + Causes.of(e)));
            }
        });
    }

    private void connect(JobProtocol.Order order) throws IOException {
        PeerStream opened = adopt(streams.open(node(), Purpose.JOB));
        control = opened;
        opened.frames().write(JobProtocol.MESSAGE, Json.write(order));
        opened.frames()
                .write(
                        JobProtocol.TICKET,
                        Json.write(Objects.requireNonNull(ordered).ticket()));
        for (Map.Entry<Integer, Part> step : steps.entrySet()) {
            Part part = step.getValue();
            if (part.told.isEmpty()) continue;
            if (part.hasBegun)
                opened.frames()
                        .write(JobProtocol.MESSAGE, Json.write(new JobProtocol.Attach(step.getKey(), part.framesRead)));
            for (Frame frame : part.told) opened.frames().write(frame.kind(), frame.payload());
            JobProtocol.ToStep acknowledgement = part.acknowledgement;
            if (acknowledgement != null) opened.frames().write(JobProtocol.MESSAGE, Json.write(acknowledgement));
        }
        if (isCollecting) opened.frames().write(JobProtocol.MESSAGE, Json.write(new JobProtocol.Collect()));
        scheduler.run(() -> listen(opened));
    }

    /** On the queue, which it holds up. Only the job's lease ends the trying. */
    private void reconnect(JobProtocol.Order order) throws InterruptedException {
        hasResumed = order.outages().resumes();
        while (!isClosed()) {
            try {
                connect(order);
                return;
            } catch (IOException e) {
                Thread.sleep(BETWEEN_TRIES_MILLIS);
            }
        }
    }

    private boolean isKept() {
        Ordered current = ordered;
        return current != null && current.order().outages().kept();
    }

    /** The worker's agent has ended without a word. */
    private void onCut() throws InterruptedException {
        JobProtocol.Order order = Objects.requireNonNull(ordered).order();
        // A worker that has neither processes nor results of the job can simply be given its order again.
        boolean hadNothing = steps.values().stream().noneMatch(part -> part.hasBegun)
                && (!hasStarted || order.ownPaths().leavesNoResults());
        // Nothing tells whether rank 0 has had input that was on its way.
        boolean canAttach = steps.values().stream().noneMatch(part -> part.inputOnItsWay);
        if (isTakingResults || !isKept() || !(hadNothing || canAttach)) {
            finish(hungUp());
            return;
        }
        Thread.sleep(BETWEEN_TRIES_MILLIS);
        reconnect(hadNothing ? order : order.resuming());
    }

    /** Whether it has only attached to what an earlier agent left, whose cache may have dropped what further steps would need. */
    boolean hasResumed() {
        return hasResumed;
    }

    WorkerQuestions questions() {
        return questions;
    }

    /** The worker's part in that step, in which it has so many {@code ranks}. {@code framesHad} is negative unless they run already. */
    NodeStep step(int number, int ranks, long framesHad) {
        if (framesHad >= 0) {
            expect(number).framesRead = framesHad;
            expect(number).hasBegun = true;
            send(new JobProtocol.Attach(number, framesHad), null);
        }
        return new NodeStep() {
            @Override
            public void obey(StepOrder order) {
                boolean lasts = order instanceof StepOrder.Start || order instanceof StepOrder.End;
                JobProtocol.ToStep message = new JobProtocol.ToStep(number, order);
                if (order instanceof StepOrder.Acknowledge)
                    Optional.ofNullable(steps.get(number)).ifPresent(part -> part.acknowledgement = message);
                send(message, lasts ? expect(number) : null);
            }

            @Override
            public void feed(byte[] chunk) throws IOException, InterruptedException {
                RemoteWorker.this.feed(number, chunk);
            }

            @Override
            public CompletableFuture<List<RankState>> look(RankState.Depth depth) {
                return questions.look(number, ranks, depth);
            }

            @Override
            public int visit(Visitor visitor) throws IOException {
                return questions.visit(number, visitor);
            }
        };
    }

    private synchronized PeerStream adopt(PeerStream stream) {
        if (closed) stream.close();
        else open.add(stream);
        return stream;
    }

    /** {@code repeatedFor} is null unless a worker whose agent has restarted must hear this again, to go on with that step. */
    private void send(JobProtocol.ToWorker message, @Nullable Part repeatedFor) {
        outgoing.add(() -> write(JobProtocol.MESSAGE, Json.write(message), repeatedFor));
    }

    private Part expect(int step) {
        return steps.computeIfAbsent(step, any -> new Part());
    }

    void collect() {
        outgoing.add(() -> {
            isCollecting = true;
            write(JobProtocol.MESSAGE, Json.write(new JobProtocol.Collect()), null);
        });
    }

    private void feed(int step, byte[] chunk) throws IOException, InterruptedException {
        Part part = partOf(step);
        byte[] payload = ByteBuffer.allocate(Integer.BYTES + chunk.length)
                .putInt(step)
                .put(chunk)
                .array();
        outgoing.add(() -> {
            part.inputOnItsWay = chunk.length > 0;
            write(JobProtocol.STDIN, payload, chunk.length == 0 ? part : null);
        });
        if (isClosed() || !part.inputTaken.take()) throw new IOException("no rank there takes input any more");
    }

    /** Only on the queue. */
    private void write(char kind, byte[] payload, @Nullable Part repeatedFor) {
        PeerStream stream = control;
        if (repeatedFor != null) repeatedFor.told.add(new Frame(kind, payload));
        try {
            if (payload.length > FrameStream.MAX_PAYLOAD) finish(tooLong());
            else if (stream != null) stream.frames().write(kind, payload);
        } catch (IOException e) {
            // Its reader finds the same, after the worker's last words.
        }
    }

    private static AttemptEvent tooLong() {
        return new AttemptEvent.Broken(Failure.cannot(
                "cannot send the job's command to other nodes",
                "its arguments and variables take more than " + Text.size(FrameStream.MAX_PAYLOAD) + " on the way",
                "put them in a file, and name that"));
    }

    private void listen(PeerStream stream) {
        try {
            while (true) {
                Frame frame = stream.frames().read();
                if (frame.kind() == JobProtocol.MESSAGE)
                    handle(Json.read(frame.payload(), JobProtocol.FromWorker.class));
                else listener.event(new AttemptEvent.Heard(node()));
            }
        } catch (IOException e) {
            if (e instanceof SocketException && isKept()) outgoing.add(this::onCut);
            else finish(hungUp());
        }
    }

    private AttemptEvent hungUp() {
        return new AttemptEvent.NodeLost(node(), "its agent closed the connection");
    }

    private void handle(JobProtocol.FromWorker message) throws ProtocolException {
        if (message instanceof JobProtocol.Fetching fetching) listener.fetching(fetching);
        else if (message instanceof JobProtocol.Ready ready) onReady(ready);
        else if (message instanceof JobProtocol.Failed failed) onFailed(failed.failure());
        else if (message instanceof JobProtocol.Leaving leaving)
            listener.event(new AttemptEvent.NodeLost(node(), leaving.reason()));
        else if (message instanceof JobProtocol.Recalled recall)
            listener.event(new AttemptEvent.Recalled(node(), recall.reason(), Math.max(0, recall.graceMillis())));
        else if (message instanceof JobProtocol.FromStep from) listener.report(from.step(), from.report());
        else if (message instanceof JobProtocol.Begins begins) onBegins(begins.step());
        else if (message instanceof JobProtocol.RankOf rank) questions.onRank(rank);
        else if (message instanceof JobProtocol.Seen seen) questions.onSeen(seen);
        else if (message instanceof JobProtocol.InputTaken taken) onInputTaken(taken);
        else onStepEnded((JobProtocol.StepEnded) message);
    }

    private void onReady(JobProtocol.Ready ready) {
        meetingPort = ready.meetingPort();
        listener.ready(ready);
    }

    /** Once it is ready. */
    int meetingPort() {
        return meetingPort;
    }

    /** A worker may complain of its mounts while its streams are being closed. */
    private void onFailed(Failure failure) {
        if (!isClosed()) listener.event(new AttemptEvent.WorkerFailed(node(), failure));
    }

    private void onBegins(int step) throws ProtocolException {
        hasStarted = true;
        partOf(step).hasBegun = true;
    }

    private void onInputTaken(JobProtocol.InputTaken taken) {
        Optional.ofNullable(steps.get(taken.step())).ifPresent(part -> {
            part.inputOnItsWay = false;
            part.inputTaken.add(taken.isRead());
        });
    }

    private void onStepEnded(JobProtocol.StepEnded ended) throws ProtocolException {
        Part part = partOf(ended.step());
        if (!ended.printed()) part.outputRead.complete(true);
        var unused = part.outputRead.thenRun(() -> {
            listener.report(ended.step(), new StepReport.Drained());
            part.drained.complete(true);
            part.inputTaken.add(false);
            steps.remove(ended.step());
        });
    }

    private Part partOf(int step) throws ProtocolException {
        Part part = steps.get(step);
        if (part == null) throw new ProtocolException("there is no step " + step);
        return part;
    }

    void readOutput(int step, long firstFrame, PeerStream stream) {
        try {
            Part part = partOf(step);
            FrameStream frames = adopt(stream).frames();
            ReusedFrame frame = new ReusedFrame(Integer.BYTES);
            long number = firstFrame;
            for (frames.read(frame); frame.length() > 0; frames.read(frame)) {
                if (isKept()) passOnOnce(step, part, number++, frame);
                else passOn(step, frame);
            }
            part.outputRead.complete(true);
        } catch (IOException e) {
            if (!(isKept() && e instanceof SocketException)) finish(hungUp());
        } finally {
            forget(stream);
        }
    }

    private synchronized void forget(PeerStream stream) {
        open.remove(stream);
    }

    /** The stream of the worker's agent before it restarted may have brought the same frame. */
    private void passOnOnce(int step, Part part, long number, ReusedFrame frame) {
        synchronized (part) {
            if (number < part.framesRead) return;
            passOn(step, frame);
            part.framesRead = number + 1;
        }
    }

    private void passOn(int step, ReusedFrame frame) {
        listener.output(
                step, frame.numbers().getInt(), frame.kind() == JobProtocol.STDERR, frame.bytes(), frame.length());
    }

    /** Until the worker's part in the job is over, when the stream is closed. */
    void serveFiles(PeerStream stream, boolean resumes) throws IOException {
        // The stream from before a restart must have let go of the worker's handles.
        synchronized (serving) {
            listener.serveFiles(adopt(stream).frames(), placeOfFiles(), resumes, scheduler);
        }
    }

    private LastingProcess.Place placeOfFiles() throws IOException {
        JobProtocol.Order order = Objects.requireNonNull(ordered).order();
        return isKept()
                ? supervisors.keptPlace(
                        order.attempt(), node.value(), order.outages().patienceMillis())
                : supervisors.newPlace();
    }

    void serveSoftware(PeerStream stream) throws IOException {
        listener.software()
                .orElseThrow(() -> new ProtocolException("the job has no software"))
                .serve(adopt(stream).frames());
    }

    void readResults(PeerStream stream) {
        isTakingResults = true;
        WatchedInput in = new WatchedInput(adopt(stream).in());
        AttemptEvent trouble = null;
        try {
            if (listener.results(in)) confirmResults();
        } catch (FailureException e) {
            trouble = in.wasCut() ? hungUp() : new AttemptEvent.Broken(e.failure());
        }
        AttemptEvent last = trouble;
        // What the worker printed, and why it failed, must still come first.
        var unused = CompletableFuture.allOf(
                        steps.values().stream().map(part -> part.drained).toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> finish(last));
    }

    /** Not through the queue, where closing the stream could overtake it. */
    private void confirmResults() {
        listener.event(new AttemptEvent.ResultsStored(node()));
        PeerStream stream = control;
        try {
            if (stream != null) stream.frames().write(JobProtocol.STORED, new byte[0]);
        } catch (IOException e) {
            // The worker keeps a copy that nobody needs, until that expires.
        }
    }

    private void finish(@Nullable AttemptEvent trouble) {
        if (!closeOnce()) return;
        if (trouble != null) listener.event(trouble);
        listener.event(new AttemptEvent.WorkerDone(node()));
    }

    private synchronized boolean isClosed() {
        return closed;
    }

    private synchronized boolean closeOnce() {
        if (closed) return false;
        closed = true;
        open.forEach(PeerStream::close);
        steps.values().forEach(part -> part.inputTaken.add(false));
        // Its locks and leases would otherwise wait for an agent that will not come.
        if (isKept()) Quietly.close(() -> LastingProcess.end(placeOfFiles().socket()));
        onClose.run();
        return true;
    }

    @Override
    public void close() {
        closeOnce();
    }

    /** Tells a stream that broke off from results that could not be stored. */
    private static final class WatchedInput extends BlockInputStream {
        private final InputStream in;
        private boolean cut;

        WatchedInput(InputStream in) {
            this.in = in;
        }

        boolean wasCut() {
            return cut;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            cut = true;
            int count = in.read(bytes, offset, length);
            cut = count < 0;
            return count;
        }
    }
}
