package potluck.handover.taker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Quantities;
import potluck.core.Text;
import potluck.core.workspace.Places;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.HandOverTerms;
import potluck.handover.link.Wire;
import potluck.node.process.JobIdentity;
import potluck.node.process.Sandbox;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.host.DiskUse;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.share.content.Disk;

/** All that this node keeps for one submitter. */
final class Taking {
    private static final Logger LOG = LoggerFactory.getLogger(Taking.class);
    private static final Duration IDLE = Duration.ofMinutes(2);
    private static final Duration BETWEEN_WALKS = Duration.ofMinutes(1);

    /** What the taker has to offer. {@code settings} gives those of a deputy with that name. */
    record Means(
            Sandbox sandbox,
            Supplier<String> name,
            long roomBytes,
            Path ownList,
            Supply.Finder cache,
            UnaryOperator<String> settings) {}

    /** {@code digests} are those of both systems when the copy was made, and empty while it is being changed. */
    private record State(HandOverCall.Sandboxed deputy, List<String> shown, String digests, long systemBytes) {}

    private final Scheduler scheduler;
    private final Means means;
    private final Path directory;
    private final SystemCopy system;
    private final DeputyProcess process;
    private final AtomicInteger conversations = new AtomicInteger();
    private final Object pushing = new Object();
    private volatile @Nullable State state;
    private volatile long usedAtMillis;
    private long walkedAtMillis;
    private boolean isStopped;

    Taking(Scheduler scheduler, Means means, Path directory, Path door) throws IOException {
        this.scheduler = scheduler;
        this.means = means;
        this.directory = directory;
        system = new SystemCopy(directory, means.ownList());
        process = new DeputyProcess(scheduler, directory, door);
        state = StateFile.readIfSound(directory.resolve("taking.json"), State.class)
                .orElse(null);
        usedAtMillis = scheduler.millis();
    }

    private void save(State next) throws IOException {
        StateFile.write(directory.resolve("taking.json"), next);
        state = next;
    }

    /** It is there from before a job is offered until the deputy has none, so that a new agent knows to start that. */
    private Path busyMark() {
        return directory.resolve("busy");
    }

    boolean isBusy() {
        return Files.exists(busyMark());
    }

    Optional<String> deputyName() {
        return Optional.ofNullable(state).map(known -> known.deputy().name());
    }

    /** Brings the copy of the system up to date, and starts the deputy. {@code ownDigest} is that of this machine's. */
    synchronized void prepare(
            HandOverCall.Sandboxed deputy, HandOverCall.SystemNow theirs, String ownDigest, Wire submitter)
            throws IOException, InterruptedException {
        State before = state;
        String digests = theirs.digest() + ownDigest;
        boolean isCurrent = before != null
                && before.digests().equals(digests)
                && before.deputy().equals(deputy);
        if (isCurrent) requireRoom(Objects.requireNonNull(before).systemBytes(), 0, theirs.otherBytes());
        submitter.send(!isCurrent);
        if (!isCurrent) {
            submitter.receiveList(system.list());
            update(deputy, digests, theirs.otherBytes(), submitter);
        }
        run();
        submitter.send(true);
    }

    private void update(HandOverCall.Sandboxed deputy, String digests, long otherBytes, Wire submitter)
            throws IOException, InterruptedException {
        State before = state;
        boolean goesOn = before != null && process.isRunning() && process.ask(new HandOverCall.IsBusy());
        Map<String, Long> alike = system.alike();
        List<String> shown = goesOn ? Objects.requireNonNull(before).shown() : SystemCopy.largestOf(alike);
        for (String path : shown) {
            if (alike.keySet().stream().noneMatch(same -> Places.isAtOrBeneath(path, same)))
                throw Failure.tryAgain(
                                "cannot hand another job to " + means.name().get(),
                                path + " has changed, there or here, since your earlier jobs went there",
                                "wait for those to end, or choose another node")
                        .exception();
        }
        SystemCopy.Plan plan = system.plan(Set.copyOf(shown));
        requireRoom(plan.bytes(), plan.newBytes(), otherBytes);
        if (!goesOn) process.stop();
        save(new State(deputy, shown, "", plan.bytes()));
        system.update(plan, submitter, means.cache());
        save(new State(deputy, shown, digests, plan.bytes()));
    }

    private void requireRoom(long systemBytes, long newSystemBytes, long otherBytes) {
        String needs = "the job needs " + Text.size(otherBytes) + " there for its files and its own software, and "
                + Text.size(systemBytes) + " for what your system has otherwise than that node's";
        String remedy =
                "`potluck allow --list` shows what jobs may read, and `potluck deny PATH` leaves a directory out; or choose another node";
        String problem = means.name().get() + " has no room for the job";
        if (systemBytes + otherBytes > means.roomBytes())
            throw Failure.cannot(
                            problem,
                            needs + ", and that node's --scratch is " + Quantities.formatSize(means.roomBytes()),
                            remedy)
                    .exception();
        long free = Objects.requireNonNull(directory.getParent()).toFile().getUsableSpace();
        if (newSystemBytes + otherBytes > free
                && newSystemBytes + otherBytes - DiskUse.of(directory.resolve("files")) > free)
            throw Failure.cannot(problem, needs + ", and its disk has " + Text.size(free) + " free", remedy)
                    .exception();
    }

    static Failure gone(String taker) {
        return Failure.cannot(
                HandOverTerms.GONE,
                taker + " keeps a job's files for " + HandOverTerms.KEPT_FOR.toDays()
                        + " days, unless its volunteer deletes them",
                "run the job again");
    }

    /** Its submitter has been evicted, so its deputy can no longer run. */
    void abandon() {
        Quietly.deleteTree(busyMark());
    }

    private synchronized void run() throws IOException, InterruptedException {
        State known = state;
        if (known == null) throw gone(means.name().get()).exception();
        if (isStopped) throw new IOException("its agent is stopping");
        usedAtMillis = scheduler.millis();
        var unused = directory.toFile().setLastModified(scheduler.wallMillis());
        if (process.isRunning()) return;
        HandOverCall.Sandboxed deputy = known.deputy();
        system.settle(new JobIdentity("", deputy.user(), deputy.uid(), deputy.home()));
        process.start(
                means.sandbox(),
                deputy,
                system.view(known.shown()),
                means.settings().apply(deputy.name()));
    }

    /** Has the deputy answer. */
    void pass(HandOverCall call, Wire submitter) throws IOException, InterruptedException {
        conversations.incrementAndGet();
        try {
            if (state == null || !process.isRunning() || call instanceof HandOverCall.Offer) run();
            if (call instanceof HandOverCall.Offer) markBusy();
            try (Wire deputy = process.open(call)) {
                if (call instanceof HandOverCall.Push) push(submitter, deputy);
                else join(submitter, deputy);
            }
        } finally {
            usedAtMillis = scheduler.millis();
            conversations.decrementAndGet();
        }
    }

    private synchronized void markBusy() throws IOException {
        StateFile.replace(busyMark(), new byte[0], true);
    }

    private void join(Wire submitter, Wire deputy) {
        scheduler.run(() -> {
            try (deputy) {
                submitter.frames().passTo(deputy.frames());
            }
        });
        deputy.frames().passTo(submitter.frames());
    }

    /** It takes from this node's cache what it can. */
    private void push(Wire submitter, Wire deputy) throws IOException {
        submitter.sendBody(deputy.body(), any -> {});
        deputy.sendBody(submitter.body(), any -> {});
        synchronized (pushing) {
            Path coming = directory.resolve("lists/pushed");
            submitter.receiveList(coming);
            deputy.sendList(coming);
            new Supply(coming, until -> means.cache()).deliver(submitter, (entry, bytes) -> {
                if (entry.isFile()) deputy.sendBody(bytes, any -> {});
            });
        }
        submitter.send(deputy.receive(Boolean.class));
    }

    /** Keeps a deputy with jobs running and within its room, and ends one that is idle. False once its files have expired, and are gone. */
    synchronized boolean tend() throws InterruptedException {
        try {
            if (isBusy() && state != null && !isStopped) watch();
        } catch (IOException | FailureException e) {
            LOG.warn("cannot look after the jobs in {}: {}", directory, Causes.of(e));
        }
        if (isBusy() || conversations.get() > 0 || scheduler.millis() - usedAtMillis < IDLE.toMillis()) return true;
        process.stop();
        if (directory.toFile().lastModified() > scheduler.wallMillis() - HandOverTerms.KEPT_FOR.toMillis()) return true;
        state = null;
        process.close();
        Disk.deleteQuietly(directory);
        return false;
    }

    private void watch() throws IOException, InterruptedException {
        run();
        // An offer that is under way has marked it already.
        if (conversations.get() == 0 && !process.ask(new HandOverCall.IsBusy())) Files.delete(busyMark());
        if (scheduler.millis() - walkedAtMillis < BETWEEN_WALKS.toMillis()) return;
        walkedAtMillis = scheduler.millis();
        long used = Objects.requireNonNull(state).systemBytes()
                + DiskUse.of(directory.resolve("files"))
                + DiskUse.of(directory.resolve("home/jobs"));
        if (used > means.roomBytes())
            process.ask(new HandOverCall.FailAll(Failure.cannot(
                    "the job went over the limit on disk space on "
                            + means.name().get(),
                    "your files there took " + Quantities.formatSize(used) + ", and may take "
                            + Quantities.formatSize(means.roomBytes()),
                    "have it write less, or ask that node's volunteer to raise --scratch")));
    }

    void stop() {
        synchronized (this) {
            isStopped = true;
        }
        try {
            process.stop();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
