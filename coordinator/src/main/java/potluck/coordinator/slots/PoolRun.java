package potluck.coordinator.slots;

import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.attempt.AllocationRunner;
import potluck.coordinator.attempt.Attempts;
import potluck.coordinator.attempt.JobContext;
import potluck.coordinator.attempt.LifecycleRunner;
import potluck.coordinator.attempt.Running;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.kept.KeptWork;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.steps.HeldSlots;
import potluck.coordinator.steps.SlotUser;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Quantities;
import potluck.core.Text;
import potluck.core.allocation.Allocation;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.WaitReason;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.JobSummary;
import potluck.share.content.Moment;

/** One allocation: waits for its slots, runs its attempts, and keeps its status. Any thread may call it, and no method blocks. */
public final class PoolRun implements JobRun {
    /**
     * What is particular to one allocation of a job.
     *
     * @param id what the reservations know it by; an array has several
     * @param replaced where the older files go that its results replace
     * @param editsFrom a file of the user's that changes after this is never replaced
     */
    public record Terms(
            JobId id,
            int retries,
            Work work,
            Path replaced,
            Moment editsFrom,
            KeptRecords kept,
            @Nullable Earlier earlier) {}

    private final Scheduler scheduler;
    private final Consumer<Event> reservations;
    private final Attempts attempts;
    private final Terms terms;
    private final Observer observer;
    private final SlotUser user;
    private final JobContext context;
    private final JobRequest request;
    private final Work jobWork;
    private final JobStatus status;
    private final Eligibility eligibility;
    private final JobRecruits recruits;
    private final JobWait wait;
    private final Allocation allocation;
    private final LifecycleRunner<AllocationRunner> runner;
    private final AtomicBoolean poolChanged = new AtomicBoolean();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private volatile boolean stopping;
    private volatile boolean waitsForBusySlots;
    private volatile @Nullable Attempt wanted;
    private volatile @Nullable Attempt latest;
    private volatile @Nullable HeldSlots held;
    // Only the runner's queue touches these.
    private final Map<NodeId, String> outOfReach = new LinkedHashMap<>();
    private @Nullable KeptWork resumed;
    private Moment editsFrom;
    private List<Host> hosts = List.of();
    private Scheduler.Timer brevity = () -> {};

    PoolRun(
            Scheduler scheduler,
            Consumer<Event> reservations,
            Attempts attempts,
            CheckedJob job,
            Terms terms,
            Observer observer,
            SlotUser user) {
        this.scheduler = scheduler;
        this.reservations = reservations;
        this.attempts = attempts;
        this.terms = terms;
        this.observer = observer;
        this.user = user;
        editsFrom = terms.editsFrom();
        context = new JobContext(job.source(), job.caller(), job.output(), job.timeline(), terms.kept(), this::post);
        request = job.request();
        status = job.newStatus();
        eligibility = job.eligibility();
        recruits = job.recruits();
        wait = new JobWait(request, eligibility, recruits, status, job.output(), observer::tellsOfWaiting);
        allocation = new Allocation(
                new Allocation.Terms(terms.id(), eligibility.self(), terms.retries(), terms.work()), eligibility);
        runner = new LifecycleRunner<>(scheduler, allocation, context, new Effects());
        jobWork = job.work();
    }

    JobId job() {
        return request.id();
    }

    CompletableFuture<?> closed() {
        return closed;
    }

    @Override
    public JobSummary summary() {
        HeldSlots slots = held;
        return status.summary(
                request.spec().task().startsSteps() && request.script() == null && slots != null && slots.isIdle());
    }

    @Override
    public void start() {
        runner.enqueue(() -> {
            Earlier earlier = terms.earlier();
            if (earlier == null) runner.apply(new AllocationEvent.Begin());
            else takeUp(earlier);
            beginWaiting();
        });
    }

    private long ageOf(KeptWork running) {
        return Math.max(0, scheduler.millis() - running.allocation().launchedAtMillis());
    }

    private void takeUp(Earlier earlier) throws InterruptedException {
        status.hasRun(earlier.restarts());
        KeptWork running = earlier.running();
        runner.apply(new AllocationEvent.TakeUp(
                earlier.attempt(), earlier.allotments(), running == null ? -1 : ageOf(running)));
        if (running == null) return;
        resumed = running;
        editsFrom = Moment.at(running.allocation().editsFromNanos());
        hosts = running.allocation().layout().hosts();
        runner.apply(new AllocationEvent.Reserved(
                earlier.attempt(), eligibility.rankMap(hosts), eligibility.maxRunMillis()));
    }

    @Override
    public boolean recall(String reason, Duration grace) {
        Attempt attempt = latest;
        if (attempt == null || !terms.work().moves() || summary().started() == null) return false;
        post(new AllocationEvent.During(
                attempt, new AttemptEvent.Recalled(eligibility.self(), reason, grace.toMillis())));
        return true;
    }

    void reach(Effect.Reach news) {
        runner.enqueue(() -> {
            if (!news.attempt().equals(latest) || allocation.isWaiting()) return;
            String name = nameOf(news.node());
            String waits = "cannot reach " + name + ", and waits up to "
                    + Quantities.format(Duration.ofMillis(eligibility.patienceMillis())) + " for it";
            if (news.answers()) outOfReach.remove(news.node());
            else outOfReach.put(news.node(), waits);
            status.waitsFor(outOfReach.isEmpty() ? null : String.join("; it ", outOfReach.values()));
            context.output()
                    .inform(
                            news.answers()
                                    ? name + " answers again, and the job goes on"
                                    : "job " + request.id() + " " + waits);
        });
    }

    private String nameOf(NodeId id) {
        return hosts.stream()
                .flatMap(host -> host.parts().stream())
                .map(Host.Part::node)
                .filter(node -> node.id().equals(id))
                .map(NodeInfo::name)
                .findFirst()
                .orElse(id.value());
    }

    /** Those nodes will not come back, however patient the job is. */
    void evicted(Predicate<NodeId> isEvicted) {
        runner.enqueue(() -> hosts.stream()
                .flatMap(host -> host.parts().stream())
                .map(part -> part.node().id())
                .filter(isEvicted)
                .forEach(node -> Optional.ofNullable(latest)
                        .ifPresent(attempt -> post(new AllocationEvent.During(
                                attempt, new AttemptEvent.NodeLost(node, "it was put out of the pool"))))));
    }

    @Override
    public void discard() {
        closed.complete(true);
    }

    @Override
    public void stop(Outcome outcome) {
        stopping = true;
        post(new AllocationEvent.Stop(outcome));
    }

    /** As {@link #stop} with success, unless it has its slots by then. */
    public void withdraw() {
        whileWaiting(() -> runner.apply(new AllocationEvent.Stop(Outcome.SUCCESS)));
    }

    @Override
    public void signal(int number) {
        post(new AllocationEvent.Signal(number));
    }

    @Override
    public void signal(int task, int number, boolean toScript) {
        Optional.ofNullable(held).ifPresent(slots -> slots.signal(number, toScript));
    }

    @Override
    public boolean requeue(int task) {
        Attempt attempt = latest;
        HeldSlots slots = held;
        if (attempt == null || slots == null || slots.isOver()) return false;
        post(new AllocationEvent.During(attempt, new AttemptEvent.Requeue()));
        return true;
    }

    void poolChanged() {
        if (poolChanged.getAndSet(true)) return;
        runner.enqueue(() -> {
            poolChanged.set(false);
            if (!allocation.isWaiting() || stopping) return;
            wait.poolChanged().ifPresent(this::stop);
            runner.apply(new AllocationEvent.PoolChanged());
        });
    }

    void waiting(WaitReason reason) {
        whileWaiting(() -> {
            waitsForBusySlots = reason.kind() != WaitReason.Kind.POOL_TOO_SMALL;
            wait.because(reason);
        });
    }

    boolean waitsForBusySlots() {
        return waitsForBusySlots;
    }

    void gaveUp(WaitReason reason) {
        whileWaiting(() -> runner.apply(new AllocationEvent.Stop(Outcome.failed(wait.gaveUp(reason)))));
    }

    /** {@code placed} is empty if a node has just left the pool. */
    void reserved(Attempt number, List<Host> placed, long maxRunMillis) {
        whileWaiting(() -> {
            hosts = eligibility.place(placed);
            runner.apply(new AllocationEvent.Reserved(number, eligibility.rankMap(hosts), maxRunMillis));
        });
    }

    void wanted(Attempt attempt) {
        wanted = attempt;
    }

    /** Whether another submitter's job has been queued at one of the nodes that it has now. */
    public boolean isWanted() {
        return wanted != null && Objects.equals(wanted, latest);
    }

    void post(AllocationEvent event) {
        runner.post(event);
    }

    private void whileWaiting(Scheduler.Task task) {
        runner.enqueue(() -> {
            if (allocation.isWaiting()) task.run();
        });
    }

    private void beginWaiting() {
        wait.begin();
        brevity = scheduler.after(JobWait.BRIEF, () -> whileWaiting(wait::noLongerBrief));
        poolChanged();
    }

    private final class Effects implements LifecycleRunner.Owner<AllocationRunner> {
        @Override
        public void reserve(Event event) {
            reservations.accept(event);
        }

        @Override
        public AllocationRunner prepare(Attempt number) {
            brevity.cancel();
            waitsForBusySlots = false;
            latest = number;
            JobSummary before = summary();
            status.runsOn(
                    hosts,
                    null,
                    worker -> request.spec().files().isLive() ? "live" : "staged",
                    scheduler.wallMillis() - (resumed == null ? 0 : ageOf(resumed)));
            outOfReach.clear();
            observer.reserved(
                    number,
                    hosts.stream()
                            .flatMap(host -> host.parts().stream())
                            .map(part ->
                                    new Allotment(part.node().id(), Math.min(part.ranks(), part.slots()), part.slots()))
                            .toList(),
                    eligibility.workersAmong(hosts));
            AllocationRunner attempt = attempts.begin(
                    context,
                    number,
                    hosts,
                    new Workspaces.Destination(request.root(), terms.replaced(), editsFrom),
                    eligibility.patienceMillis(),
                    resumed);
            observer.placed(number, before, summary());
            return attempt;
        }

        @Override
        public void prepared(AllocationRunner attempt) {
            status.runsOn(hosts, attempt.hostfile().toString(), attempt::filesOn, scheduler.wallMillis());
            Layout layout = attempt.layout();
            status.usesOverlay(layout.overlay());
            String line = "running " + Text.count(layout.launch().ranks(), "rank") + " on " + layout.describe();
            if (wait.wasTold() && request.hasOneStep()) context.output().inform(line);
            else context.output().detail(line);
            attempt.warnOfWhatStaysBehind();
        }

        @Override
        public Running launch(AllocationRunner attempt) {
            if (resumed == null) {
                observer.launched();
                attempt.keep(jobWork, eligibility.needs(), editsFrom);
            }
            HeldSlots slots = new HeldSlots(scheduler, attempt, request, status.restarts(), resumed, observer::ending);
            held = slots;
            runner.enqueue(() -> user.start(slots));
            return slots;
        }

        @Override
        public void ending(Duration grace) {
            observer.ending();
        }

        @Override
        public void resultsSafe() {
            observer.resultsSafe();
        }

        @Override
        public void timeIsShort() {
            Objects.requireNonNull(held).warnOfTime();
        }

        @Override
        public void requeued(boolean ran) {
            // What the lost attempt wrote is no edit of the user's. What an array's other tasks wrote must be kept.
            if (ran && !request.spec().start().isArray()) editsFrom = Moment.now();
            held = null;
            resumed = null;
            status.requeued(ran);
            observer.requeued(ran);
            beginWaiting();
        }

        /** The allocation takes no more events, so this may wait for the batch system, and for the user to read. */
        @Override
        public void ended(Outcome outcome) {
            brevity.cancel();
            closed.complete(true);
            try {
                if (recruits.dismiss(outcome)) context.timeline().mark("dismiss");
            } finally {
                observer.released(terms.id());
                observer.ended(outcome);
            }
        }
    }
}
