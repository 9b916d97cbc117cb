package potluck.agent.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.agent.jobnet.PortLeases;
import potluck.agent.process.Cell;
import potluck.agent.process.RankEvents;
import potluck.agent.process.Supervised;
import potluck.agent.reservation.SlotGrants;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Signals;
import potluck.core.Text;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.time.Background;
import potluck.platform.time.Futures;
import potluck.platform.time.Uptime;
import potluck.protocol.Frame;
import potluck.protocol.local.Guest;
import potluck.share.ReceivedJob;
import potluck.share.Source;

/** One job of another node, from its order to its results. */
public final class WorkerSession implements RankEvents {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerSession.class);
    private static final Duration IDLE_LINK = Duration.ofSeconds(90);
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(1);

    // The release of the slots may overtake the request for the results, which comes by another way.
    private static final Duration END_PATIENCE = Duration.ofSeconds(10);

    private static final Duration NEIGHBOUR_PATIENCE = Duration.ofSeconds(15);
    private static final Duration SIGNAL_PATIENCE = Duration.ofMillis(300);
    private static final Duration GRACE = Duration.ofSeconds(1);
    private static final int RESULTS_CHUNK = 1 << 16;

    private final Workshop workshop;
    private final PeerStream link;
    private final Order order;
    private final AtomicInteger unsignalledRanks = new AtomicInteger();
    private final Object sending = new Object();
    private final AtomicReference<@Nullable Failure> excess = new AtomicReference<>();
    private final CompletableFuture<Duration> endRequested = new CompletableFuture<>();
    private final Deque<Closeable> resources = new ArrayDeque<>();
    private @Nullable Thread preparer;
    private volatile @Nullable Cell cell;
    private volatile ResourceLimiter.@Nullable Watch watch;
    private boolean evicted;
    private boolean done;

    private WorkerSession(Workshop workshop, PeerStream link, Order order) {
        this.workshop = workshop;
        this.link = link;
        this.order = order;
    }

    /** Serves one job after another, until the link closes or stays idle. */
    public static void serve(Workshop workshop, PeerStream link) throws IOException {
        while (true) {
            link.readTimeout(IDLE_LINK);
            Frame frame = link.frames().read();
            // Anything else is late input for the job before.
            if (frame.kind() != JobWire.ORDER) continue;
            link.readTimeout(Duration.ZERO);
            new WorkerSession(workshop, link, Json.read(frame.payload(), Order.class)).run();
        }
    }

    private void run() throws IOException {
        Background.Alarm keepAlive = Background.every(KEEP_ALIVE, () -> send(JobWire.ALIVE, ""));
        try {
            SlotGrants.Grant tenancy = admit();
            ReceivedJob files = prepare();
            Cell opened = open();
            send(JobWire.READY, files.files() + " " + files.fetchedBytes());
            obey(opened, new WorkerLauncher(workshop, order, files), tenancy);
            opened.stop(endRequested.join());
            opened.drain();
            // The launcher may notice the kill first, and its request for the end overtake the report.
            reportExcess();
            reportLeaving();
            sendResults(files);
        } catch (IOException | UncheckedIOException | FailureException e) {
            LOG.info("job {} failed here: {}", order.attempt().job(), Text.printable(Causes.of(e)));
            fail(Causes.asFailure("it cannot run the job", e));
            throw new IOException(e);
        } finally {
            keepAlive.cancel();
            resources.forEach(Quietly::close);
        }
    }

    private SlotGrants.Grant admit() {
        SlotGrants.Grant tenancy = workshop.tenancies()
                .find(order.attempt())
                .filter(found -> found.submitter().equals(link.peer().node())
                        && areSlotsBeside(order.ranks() - found.slots().size()))
                .filter(found -> found.onEnd(this::evict))
                .orElseThrow(() -> Failure.tryAgain(
                                "it holds no slots for the job",
                                "their lease ran out before the job arrived",
                                "try again")
                        .exception());
        Guest guest = workshop.guests().arrive(order, workshop.roster().nameOf(tenancy.submitter()));
        resources.push(() -> workshop.guests().depart(guest));
        return tenancy;
    }

    /** Whether this machine's other agents lend so many. One that has just joined may not have said hello here yet. */
    private boolean areSlotsBeside(int wanted) {
        Roster roster = workshop.roster();
        long deadline = Uptime.millis() + NEIGHBOUR_PATIENCE.toMillis();
        while (wanted > 0
                && roster.others().stream()
                                .filter(roster.self()::sharesMachineWith)
                                .mapToInt(NodeInfo::slots)
                                .sum()
                        < wanted) {
            if (Uptime.millis() > deadline) return false;
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
        return true;
    }

    private ReceivedJob prepare() throws IOException {
        WorkerLauncher.checkInterpreter(order, workshop.sandbox() != null);
        setPreparer(Thread.currentThread());
        try {
            AtomicLong reportedAt = new AtomicLong(Uptime.millis());
            List<Source> sources =
                    order.sources().stream().map(workshop.staging()::sourceAt).toList();
            ReceivedJob files = workshop.share()
                    .receive(order.ticket(), link.remoteAddress(), sources, (fetched, total) -> {
                        if (Uptime.millis() - reportedAt.get() < 100) return;
                        reportedAt.set(Uptime.millis());
                        Background.run(() -> send(JobWire.PROGRESS, fetched + " " + total));
                    });
            resources.push(files);
            return files;
        } finally {
            setPreparer(null);
        }
    }

    private synchronized void setPreparer(@Nullable Thread thread) throws IOException {
        preparer = evicted ? null : thread;
        if (Thread.interrupted() || evicted) throw new InterruptedIOException("the job has lost its slots");
    }

    private synchronized Cell open() throws IOException {
        if (evicted) throw new InterruptedIOException("the job has lost its slots");
        Cell opened = workshop.cells().open(order.ranks(), order.rankScript(), this);
        cell = opened;
        resources.push(opened);
        return opened;
    }

    /** Follows the submitter until it asks for the end. */
    private void obey(Cell opened, WorkerLauncher lodging, SlotGrants.Grant tenancy) throws IOException {
        while (!endRequested.isDone()) {
            Frame frame = link.frames().read();
            switch (frame.kind()) {
                case JobWire.EXECUTE -> execute(opened, lodging, tenancy, frame.text());
                case JobWire.STDIN ->
                    Background.run(() -> {
                        opened.feed(frame.payload());
                        send(JobWire.STDIN_TAKEN, "");
                    });
                case JobWire.END -> endRequested.complete(frame.text().equals("0") ? Duration.ZERO : GRACE);
                default -> LOG.debug("ignored a frame of kind {}", (int) frame.kind());
            }
        }
    }

    private void execute(Cell opened, WorkerLauncher lodging, SlotGrants.Grant tenancy, String script)
            throws IOException {
        if (watch != null) throw new ProtocolException("the launcher asked for a second daemon");
        PortLeases.Lease port = workshop.ports().take();
        resources.push(port);
        ResourceLimiter.Watch started = workshop.allowance()
                .watch(opened, lodging.scratch(), workshop.sandbox() != null, failure -> {
                    // Killing comes first: the report may have to wait behind the job's own output.
                    if (!excess.compareAndSet(null, failure)) return;
                    opened.stop(Duration.ZERO);
                    Background.run(this::reportExcess);
                });
        watch = started;
        resources.addLast(started);
        Supervised daemon = lodging.start(opened, script, started.commandPrefix(), tenancy.slots(), port.port());
        Background.run(() -> {
            Supervised.Ending ending = daemon.await();
            if (endedByItself(ending.status())) send(JobWire.DAEMON_ENDED, Json.write(ending));
        });
    }

    /** False if this node ended the process, for a reason that the submitter learns in another way. */
    private boolean endedByItself(int status) {
        ResourceLimiter.Watch current = watch;
        Cell opened = cell;
        if (status != 0 && current != null) current.explainDeath();
        boolean killed = Signals.of(status) == Signals.KILL || Signals.of(status) == Signals.TERMINATE;
        return !killed || !(excess.get() != null || opened == null || opened.wasStopped());
    }

    /** The slots are gone: released, revoked, or their lease has run out. */
    private void evict() {
        synchronized (this) {
            evicted = true;
            if (preparer != null) preparer.interrupt();
        }
        Cell opened = cell;
        if (opened != null) opened.stop(endRequested.getNow(Duration.ZERO));
        if (!endRequested.isDone()) {
            Background.after(END_PATIENCE, () -> {
                if (!endRequested.isDone()) link.close();
            });
        }
    }

    private void sendResults(ReceivedJob files) throws IOException {
        OutputStream frames = new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                write(new byte[] {(byte) b}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                link.frames().write(JobWire.RESULTS, bytes, offset, length);
            }
        };

        BufferedOutputStream out = new BufferedOutputStream(frames, RESULTS_CHUNK);
        files.sendResults(out);
        out.flush();
        synchronized (sending) {
            link.frames().write(JobWire.DONE);
            done = true;
        }
    }

    private void reportExcess() throws IOException {
        Failure failure = excess.get();
        if (failure != null) send(JobWire.FAILED, Json.write(failure));
    }

    /**
     * A batch system or a shutdown signals the ranks and the agent at once. The launcher may notice first, and the job
     * would then count as failed, not as one to run again.
     */
    private void reportLeaving() throws IOException {
        if (unsignalledRanks.get() >= order.ranks() || !endRequested.join().isZero()) return;
        Optional<String> reason = Futures.within(SIGNAL_PATIENCE, workshop.stopping());
        if (reason.isPresent()) send(JobWire.LEAVING, reason.get());
    }

    private void fail(Failure failure) throws IOException {
        Cell opened = cell;
        if (opened != null) opened.stop(Duration.ZERO);
        send(JobWire.FAILED, Json.write(failure));
    }

    private void send(char kind, String text) throws IOException {
        send(kind, text.getBytes(UTF_8));
    }

    /** Nothing of this job may follow its last frame, since the link goes on to serve another. */
    private void send(char kind, byte[] payload) throws IOException {
        synchronized (sending) {
            if (!done) link.frames().write(kind, payload);
        }
    }

    @Override
    public void output(int rank, boolean stderr, byte[] bytes, int length) throws IOException {
        send(
                stderr ? JobWire.STDERR : JobWire.STDOUT,
                ByteBuffer.allocate(Integer.BYTES + length)
                        .putInt(rank)
                        .put(bytes, 0, length)
                        .array());
    }

    @Override
    public void started(int rank) throws IOException {
        send(JobWire.RANK_STARTED, Integer.toString(rank));
    }

    @Override
    public void ended(int rank, int status) throws IOException {
        if (Signals.of(status) != Signals.TERMINATE) unsignalledRanks.incrementAndGet();
        if (endedByItself(status)) send(JobWire.RANK_ENDED, rank + " " + status);
    }
}
