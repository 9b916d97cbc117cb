package potluck.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.ExitStatus;
import potluck.core.FailureException;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Timing;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.Purpose;
import potluck.node.jobnet.PortLeases;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;
import potluck.protocol.Frame;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OutageTerms;
import potluck.protocol.job.ResultsLabel;
import potluck.protocol.job.StepOrder;
import potluck.share.ReceivedJob;
import potluck.share.content.JobTicket;

/** One job that this node works for, from its order until the submitter has its results. */
final class WorkerSession {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerSession.class);
    private static final long PROGRESS_EVERY_MILLIS = 100;
    // The release of the slots may overtake the request for the results, which comes by another way.
    private static final Duration COLLECT_TIMEOUT = Duration.ofSeconds(10);
    private static final int RESULTS_CHUNK = 1 << 16;
    private static final Pattern RANK_VARIABLE = Pattern.compile("(?:^|\0)POTLUCK_RANK=(\\d{1,9})\0");

    private final Scheduler scheduler;
    private final SubmitterLink submitter;
    private final JobProtocol.Order order;
    private final WorkerLauncher launcher;
    private final JobMounts mounts;
    private final ParkedJobs parked;

    private final Map<Integer, GuestStep> steps = new ConcurrentHashMap<>();
    // Ending a step and sending results can wait long for the user, and the submitter must be heard meanwhile.
    private final TaskQueue slowWork;
    private final Set<GuestStep> ending = ConcurrentHashMap.newKeySet();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final Resources network = new Resources();
    private final Deque<Closeable> resources = new ArrayDeque<>();
    private Scheduler.Timer collectDeadline = () -> {};
    private @Nullable Thread fetcher;

    private volatile boolean isParked;
    private volatile boolean wasCut;

    private boolean evicted;
    private boolean collecting;

    WorkerSession(
            Scheduler scheduler,
            SubmitterLink submitter,
            JobProtocol.Order order,
            WorkerLauncher launcher,
            ParkedJobs parked) {
        this.parked = parked;
        this.scheduler = scheduler;
        this.submitter = submitter;
        this.order = order;
        this.launcher = launcher;

        mounts = launcher.newMounts(order, submitter, this::mpiCalls);
        slowWork = new TaskQueue(scheduler);
    }

    void run(Admission admission, Staging staging, JobTicket ticket) {
        Scheduler.Timer keepAlive = scheduler.every(Duration.ofMillis(Timing.KEEP_ALIVE_MILLIS), submitter::showLife);
        try {
            Admission.Admitted admitted = admission.admit(order, submitter.node(), this::evict);
            resources.push(admitted.leave());
            OutageTerms outages = order.outages();
            if (outages.kept()) admitted.grant().outlivesAgent();
            if (outages.saveMillis() > 0 && order.attempt().equals(order.slotsOf()))
                admitted.grant()
                        .savesIn(
                                outages.saveMillis(),
                                (reason, grace) -> submitter.send(new JobProtocol.Recalled(reason, grace)));
            launcher.checkInterpreter(order);
            String location = launcher.joinNetwork(
                    order, admitted.grant(), network, failure -> submitter.send(new JobProtocol.Failed(failure)));
            if (outages.kept() && !outages.resumes()) {
                launcher.discard(order, submitter.node());
                parked.take(order.attempt()).ifPresent(ReceivedJob::close);
            }
            ReceivedJob files = outages.resumes() ? takeUp() : fetch(staging, ticket);
            resources.push(files);
            resources.push(mounts.mount(files, staging.sources(order.sources()), admitted.grant(), location));

            if (outages.kept()) label(files);
            PortLeases.Lease meeting = launcher.takeMeetingPorts();
            resources.push(meeting);
            submitter.send(new JobProtocol.Ready(
                    mounts.isOnShare(files),
                    mounts.isServed(),
                    files.fetchedBytes(),
                    RawPaths.text(files.keptAt()),
                    meeting.port()));
            obey(files, admitted.grant());
            parkIfCut(files, admitted.grant());
        } catch (IOException | UncheckedIOException | FailureException e) {
            fail(e);
        } finally {
            keepAlive.cancel();
            expectNoMore();
            submitter.close();
            mounts.close();
            steps.values().forEach(guest -> guest.step().abandon());
            network.close();
            slowWork.add(() -> {
                awaitEndings();
                steps.values().forEach(guest -> guest.step().close());
                mounts.release(!wasCut);
                if (order.outages().kept() && !isParked) launcher.discard(order, submitter.node());
                resources.forEach(Quietly::close);
                ended.complete(true);
            });
        }
    }

    /** Completes when nothing is left of it but what is parked. */
    CompletableFuture<Boolean> ended() {
        return ended;
    }

    private long mpiCalls() {
        long sum = 0;
        for (GuestStep guest : steps.values()) sum += guest.step().mpiCalls();
        return sum;
    }

    private void fail(Exception error) {
        LOG.info("job {} failed here: {}", order.attempt().job(), Causes.of(error));
        if (order.outages().resumes())
            submitter.send(new JobProtocol.Leaving("an agent restarted, and " + Causes.of(error)));
        else submitter.send(new JobProtocol.Failed(Causes.asFailure("it cannot run the job", error)));
    }

    private ReceivedJob takeUp() throws IOException {
        return parked.take(order.attempt()).orElseThrow(() -> new IOException("the job's processes there have ended"));
    }

    /** The submitter's agent has ended without a word, and its successor may come for the job. */
    private void parkIfCut(ReceivedJob files, SlotGrants.Grant grant) {
        synchronized (this) {
            if (!wasCut || !order.outages().kept() || evicted || collecting) return;
            steps.values().forEach(guest -> guest.step().detach());
            steps.clear();
        }
        mounts.leave();
        isParked = true;
        resources.remove(files);
        parked.park(order.attempt(), files, grant);
    }

    /** A patient job tries again until its lease ends, which interrupts it. What has arrived is in the cache. */
    private ReceivedJob fetch(Staging staging, JobTicket ticket) throws IOException {
        AtomicLong reportedAt = new AtomicLong(scheduler.millis());
        while (true) {
            setFetcher(Thread.currentThread());
            try {
                return staging.receive(ticket, submitter.address(), order.sources(), (fetched, total) -> {
                    if (scheduler.millis() - reportedAt.get() < PROGRESS_EVERY_MILLIS) return;
                    reportedAt.set(scheduler.millis());
                    submitter.send(new JobProtocol.Fetching(fetched, total));
                });
            } catch (FailureException e) {
                if (e.failure().status() != ExitStatus.TRY_AGAIN
                        || scheduler.millis() - reportedAt.get()
                                >= order.outages().patienceMillis()) throw e;
                LockSupport.parkNanos(
                        Duration.ofMillis(Timing.KEEP_ALIVE_MILLIS).toNanos());
            } finally {
                stopFetching();
            }
        }
    }

    private synchronized void stopFetching() {
        fetcher = null;
        var unused = Thread.interrupted();
    }

    private synchronized void setFetcher(Thread thread) throws IOException {
        fetcher = evicted ? null : thread;
        if (Thread.interrupted() || evicted) throw new InterruptedIOException("the job has lost its slots");
    }

    /** Follows the submitter until it hangs up. */
    private void obey(ReceivedJob files, SlotGrants.Grant grant) throws IOException {
        for (Frame frame = next(); frame != null; frame = next()) {
            if (frame.kind() == JobProtocol.STDIN) {
                feed(frame.payload());
                continue;
            }
            if (frame.kind() == JobProtocol.STORED) {
                files.resultsAreStored();
                continue;
            }
            JobProtocol.ToWorker message = Json.read(frame.payload(), JobProtocol.ToWorker.class);
            if (message instanceof JobProtocol.ToStep to) pass(to, files, grant);
            else if (message instanceof JobProtocol.Attach attach)
                stepOf(attach.step(), attach.framesHad(), files, grant);
            else if (message instanceof JobProtocol.Look look) answer(look);
            else if (message instanceof JobProtocol.WhoIs who) scheduler.run(() -> answer(who));
            else if (message instanceof JobProtocol.Visit visit)
                find(visit.step()).ifPresent(step -> scheduler.run(step::visit));
            else collect(files);
        }
    }

    /** It may block, while that process is being replaced by another program. */
    private void answer(JobProtocol.WhoIs who) {
        Matcher rank = RANK_VARIABLE.matcher(SystemFiles.read("/proc/" + who.thread() + "/environ"));
        submitter.send(new JobProtocol.RankOf(who.thread(), rank.find() ? Integer.parseInt(rank.group(1)) : -1));
    }

    private void answer(JobProtocol.Look look) {
        var unused = find(look.step())
                .map(guest -> guest.step().look(look.depth()))
                .orElse(CompletableFuture.completedFuture(List.of()))
                .thenAccept(ranks -> {
                    ranks.forEach(rank -> submitter.send(new JobProtocol.Seen(look.look(), rank)));
                    submitter.send(new JobProtocol.Seen(look.look(), null));
                });
    }

    private @Nullable Frame next() {
        try {
            return submitter.read();
        } catch (IOException e) {
            wasCut = !(e instanceof EOFException);
            return null;
        }
    }

    private Optional<GuestStep> find(int number) {
        return Optional.ofNullable(steps.get(number));
    }

    /** {@code framesHad} is negative unless the step's processes run already. */
    private GuestStep stepOf(int number, long framesHad, ReceivedJob files, SlotGrants.Grant grant) {
        return steps.computeIfAbsent(
                number,
                any -> new GuestStep(
                        scheduler,
                        submitter,
                        number,
                        Math.max(0, framesHad),
                        launcher.siteFor(order, number, framesHad, files, grant, mounts)));
    }

    private void pass(JobProtocol.ToStep to, ReceivedJob files, SlotGrants.Grant grant) throws IOException {
        boolean begins = to.order() instanceof StepOrder.Start || to.order() instanceof StepOrder.End;
        if (!begins && !steps.containsKey(to.step())) return;
        GuestStep guest = stepOf(to.step(), -1, files, grant);
        if (to.order() instanceof StepOrder.Start start) {
            submitter.send(new JobProtocol.Begins(to.step()));
            start(guest, start, files);
            return;
        }
        if (to.order() instanceof StepOrder.End) {
            if (!ending.add(guest)) return;
            var unused = guest.ended().thenRun(() -> {
                steps.remove(to.step());
                ending.remove(guest);
            });
        }
        guest.step().obey(to.order());
    }

    private void awaitEndings() {
        ending.forEach(guest -> guest.ended().join());
    }

    /** Under the lock, so that an eviction either comes before it or finds its processes. */
    private synchronized void start(GuestStep guest, StepOrder.Start start, ReceivedJob files) throws IOException {
        // The submitter learns of the eviction from its lease, and then asks for what there is.
        if (evicted) return;
        if (!order.ownPaths().leavesNoResults()) label(files);
        guest.step().obey(start);
    }

    /** From now on the next agent knows whose files they are. */
    private void label(ReceivedJob files) throws IOException {
        if (!files.label().isEmpty()) return;
        Attempt keptUnder = order.outages().kept() ? order.slotsOf() : null;
        files.label(new String(
                Json.write(new ResultsLabel(submitter.node(), order.job(), order.attempt(), keptUnder)), UTF_8));
    }

    private void feed(byte[] payload) throws ProtocolException {
        if (payload.length < Integer.BYTES) throw new ProtocolException("input for no step");
        find(ByteBuffer.wrap(payload).getInt())
                .ifPresent(step -> step.feed(Arrays.copyOfRange(payload, Integer.BYTES, payload.length)));
    }

    private void collect(ReceivedJob files) {
        expectNoMore();
        slowWork.add(() -> {
            awaitEndings();
            try (PeerStream stream = submitter.open(Purpose.JOB_RESULTS, 0)) {
                files.sendResults(new BufferedOutputStream(stream.out(), RESULTS_CHUNK));
            } catch (IOException | UncheckedIOException | FailureException e) {
                fail(e);
                submitter.close();
            }
        });
    }

    private synchronized void expectNoMore() {
        collecting = true;
        collectDeadline.cancel();
    }

    /** The slots are gone: released, revoked, or their lease has run out. */
    private void evict() {
        synchronized (this) {
            evicted = true;
            if (fetcher != null) fetcher.interrupt();
            if (!collecting) collectDeadline = scheduler.after(COLLECT_TIMEOUT, submitter::close);
        }
        // Its processes may not have been attached to yet.
        if (order.outages().resumes() && steps.isEmpty()) {
            mounts.close();
            launcher.discard(order, submitter.node());
        }
        // A rank that waits for a silent submitter cannot be killed until its mount is gone.
        scheduler.after(Duration.ofMillis(Timing.MOUNT_GRACE_MILLIS), mounts::close);
        scheduler.map(List.copyOf(steps.values()), guest -> {
            guest.step().stop();
            return true;
        });
        mounts.close();
    }
}
