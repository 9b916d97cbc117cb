package potluck.coordinator.attempt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.output.OutputMarks;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.plan.StepPlan;
import potluck.coordinator.watch.StepWatch;
import potluck.coordinator.watch.Watches;
import potluck.core.Ending;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.StepEvent;
import potluck.core.allocation.StepReport;
import potluck.mpi.Launcher;
import potluck.mpi.PmiLaunch;
import potluck.node.process.NodeStep;
import potluck.node.process.StepSite;
import potluck.node.process.SupervisedStep;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.StepOrder;

/** Runs one {@link StepPlan} from the submitter's side: gives each node its orders, and hears its reports and output. */
final class StepRunner implements Running, Closeable {
    private static final int MAX_SEARCHED_BYTES = 8192;
    // Open MPI has its launcher print why a call has ended a rank.
    private static final Pattern FATAL_ERROR = Pattern.compile("(?m)^\\[\\S+] \\*\\*\\* .*");

    private static final Pattern NO_CONNECTION =
            Pattern.compile("(?i)connection refused|timed out|no route to host|network is unreachable");

    private final JobContext job;
    private final StepPlan plan;
    private final Layout layout;
    private final NodeId self;
    private final OutputMarks.@Nullable Count marks;
    private final Consumer<AttemptEvent> events;
    private final SupervisedStep own;
    private final Map<NodeId, NodeStep> nodes = new LinkedHashMap<>();
    private final StepWatch watch;
    private final StepInput input;
    private final RankQuestions.Desk desk;
    private final Barriers barriers;
    private final AtomicBoolean wrongMpi = new AtomicBoolean();
    private final AtomicBoolean toldOfHome = new AtomicBoolean();
    // The calls of the stub whose daemons run, and where.
    private final Map<Long, NodeId> calls = new ConcurrentHashMap<>();
    private volatile boolean ending;
    private volatile boolean askedToStop;
    private volatile boolean failedElsewhere;
    private volatile boolean mayLackPeers;

    /** {@code workers} gives the part of each worker. {@code marks} counts the output of a step that outlives its agents. */
    StepRunner(
            Scheduler scheduler,
            Watches watches,
            RankQuestions questions,
            JobContext job,
            StepPlan plan,
            StepSite site,
            Function<Host, NodeStep> workers,
            OutputMarks.@Nullable Count marks,
            Consumer<AttemptEvent> events) {
        this.job = job;
        this.plan = plan;
        this.marks = marks;
        this.events = events;
        layout = plan.layout();
        self = layout.self().id();
        own = new SupervisedStep(scheduler, site, new OwnReports());
        layout.workerHosts().forEach(host -> nodes.put(host.runner().id(), workers.apply(host)));
        nodes.putIfAbsent(self, own);
        desk = questions.open(
                scheduler, job.source().request().id(), layout.launch().ranks());
        barriers = new Barriers(layout.launch().ranks());
        input = new StepInput(scheduler, job, layout, site.resumes(), this::on);
        watch = watches.open(job.source(), plan, this::on, job.output());
    }

    NodeStep on(Host host) {
        return on(host.runner().id());
    }

    private NodeStep on(NodeId node) {
        return Objects.requireNonNull(nodes.get(node));
    }

    private void tellAll(StepOrder order) {
        nodes.values().forEach(node -> node.obey(order));
    }

    JobContext context() {
        return job;
    }

    boolean isEnding() {
        return ending;
    }

    boolean runsOn(NodeId node) {
        return nodes.containsKey(node);
    }

    /** Completes when no more input will be read. */
    CompletableFuture<?> inputEnded() {
        return input.ended();
    }

    void launch() {
        if (marks != null) {
            nodes.forEach(
                    (id, node) -> marks.acknowledgeTo(id, frames -> node.obey(new StepOrder.Acknowledge(frames))));
            marks.mark();
        }
        if (plan.method() instanceof StepPlan.ByLauncher) {
            StepPlan.NodePlan launcher = plan.nodes().get(0);
            job.output()
                    .detail("launcher: "
                            + Text.shellWords(launcher.command().arguments().stream()
                                    .map(word -> word.at(""))
                                    .toList()));
            on(self).obey(new StepOrder.Start(StepOrder.LAUNCHER, launcher.command(), launcher.setup()));
        } else {
            if (plan.method() instanceof StepPlan.ServedPmi) {
                job.output().detail("launcher: " + PmiLaunch.DESCRIPTION);
                tell(self, new StepEvent.ServingPmi());
            }
            // This node's comes last, since the others' only have to be sent.
            plan.nodes().stream()
                    .sorted(Comparator.comparing(each -> each.node().equals(self)))
                    .forEach(each -> on(each.node()).obey(new StepOrder.Start(0, each.command(), each.setup())));
        }
        // A keeper that is full of what an earlier agent had marked sends nothing until it hears so.
        if (marks != null) marks.mark();
    }

    private void tell(NodeId node, StepEvent event) {
        if (isFailureElsewhere(node, event)) failedElsewhere = true;
        events.accept(new AttemptEvent.InStep(node, event));
    }

    /** Never blocks. A node is believed only about its own ranks, and only this one has a launcher. */
    void report(NodeId node, StepReport report) {
        if (report instanceof StepReport.RankStarted started) {
            tell(node, report);
            input.rankStarted(started.rank());
        } else if (report instanceof StepReport.RankEnded ended) {
            watch.rankEnded(ended.rank(), ended.status().succeeded());
            tell(node, report);
        } else if (report instanceof StepReport.AtBarrier arrival) {
            onArrival(node, arrival);
        } else if (report instanceof StepReport.Crashed crash) {
            layout.startedBy(node).ifPresent(host -> watch.crashed(host, crash.rank(), crash.leavesCore()));
        } else if (report instanceof StepReport.StubCalled call) {
            if (node.equals(self)) startDaemon(call);
        } else if (report instanceof StepReport.Asked asked) {
            desk.take(asked, on(node)::obey);
        } else if (report instanceof StepReport.LauncherSaid said) {
            if (node.equals(self)) onLauncherWords(said.words());
        } else if (report instanceof StepReport.Exited exit) {
            if (node.equals(self) && exit.call() == StepOrder.LAUNCHER) onLauncherEnded(exit.ending());
            else onDaemonEnded(node, exit);
        } else if (report instanceof StepReport.LeftInHome left) {
            layout.startedBy(node).ifPresent(host -> warnOfHome(host, left.path()));
        } else if (report instanceof StepReport.Complete) {
            events.accept(new AttemptEvent.WorkComplete());
        } else if (report instanceof StepReport.Leaving leaving) {
            events.accept(new AttemptEvent.NodeLost(node, leaving.reason()));
        } else if (report instanceof StepReport.Failed failed) {
            events.accept(
                    node.equals(self)
                            ? new AttemptEvent.Broken(failed.failure())
                            : new AttemptEvent.WorkerFailed(node, failed.failure()));
        } else {
            tell(node, report);
        }
    }

    /** Also while the step ends, since ranks that have saved their work go on to MPI_Finalize. */
    private void onArrival(NodeId node, StepReport.AtBarrier arrival) {
        if (layout.startedBy(node).filter(host -> host.has(arrival.rank())).isEmpty()) return;
        tell(node, arrival);
        barriers.missedBy(arrival).ifPresent(on(node)::obey);
        barriers.arrive(arrival).ifPresent(this::tellAll);
    }

    /** Never after the order to end, which a worker would have forgotten by then. */
    private synchronized void startDaemon(StepReport.StubCalled call) {
        for (Host host : layout.remoteHosts()) {
            if (ending || !layout.siteOf(host).address().equals(call.host())) continue;
            try {
                StepOrder.Start start = plan.daemon(host.runner().id(), call.call(), call.line());
                calls.put(call.call(), host.runner().id());
                on(host).obey(start);
            } catch (FailureException e) {
                events.accept(new AttemptEvent.Broken(e.failure()));
            }
        }
    }

    private void onDaemonEnded(NodeId node, StepReport.Exited exit) {
        tell(node, new StepEvent.DaemonEnded(exit.ending()));
        if (calls.remove(exit.call(), node))
            on(self).obey(new StepOrder.Answer(
                    exit.call(), exit.ending().status().shellStatus(), ""));
    }

    private String withoutNoise(String words) {
        return Launcher.of(((StepPlan.ByLauncher) plan.method()).mpi()).withoutNoise(words);
    }

    private void onLauncherWords(String words) {
        watch.heard(words);
        lookForFailedConnection(words);
        if (Launcher.saysSpawningLacksSlots(words))
            job.output()
                    .warnOnce(
                            "the job had "
                                    + Text.count(
                                            layout.hosts().stream()
                                                    .mapToInt(Host::spare)
                                                    .sum(),
                                            "unused slot")
                                    + " to spawn into; to give it more, reserve more than it starts ranks, as in: potluck alloc -n 8 mpirun -np 1 PROGRAM");
        if (job.spec().showsLauncher()) job.output().fromLauncher(withoutNoise(words));
        else FATAL_ERROR.matcher(words).results().forEach(line -> job.output().fromLauncher(line.group() + "\n"));
    }

    private void onLauncherEnded(Ending how) {
        lookForWrongMpi(how.words());
        watch.heard(how.words());
        tell(
                self,
                new StepEvent.LauncherEnded(
                        new Ending(how.status(), withoutNoise(how.words()).strip())));
    }

    private void warnOfHome(Host host, String path) {
        if (toldOfHome.getAndSet(true)) return;
        job.output()
                .warn(
                        "warning: a rank on " + host.runner().name() + " wrote ~/" + path
                                + ", which does not come back, since each node gives a job an empty home; write results in the current directory");
    }

    /** Blocks while the user does not read. */
    void output(NodeId from, int rank, boolean stderr, byte[] bytes, int length) {
        if (stderr && length < MAX_SEARCHED_BYTES) {
            String words = new String(bytes, 0, length, ISO_8859_1);
            watch.heard(words);
            lookForWrongMpi(words);
            lookForFailedConnection(words);
        }
        Runnable writing = () -> job.output().fromRank(Math.max(-1, rank), stderr, bytes, 0, length);
        if (marks == null) writing.run();
        else marks.add(from, writing);
    }

    private void lookForFailedConnection(String words) {
        if (layout.hosts().size() > 1
                && !layout.overlay()
                && !job.submission().needsNetwork()
                && NO_CONNECTION.matcher(words).find()) mayLackPeers = true;
        if (Launcher.saysConnectionFailed(words)) events.accept(new AttemptEvent.ConnectionFailed());
    }

    private void lookForWrongMpi(String words) {
        if (words.contains(Launcher.MISMATCH_TOKEN) && !wrongMpi.getAndSet(true)) tell(self, new StepEvent.WrongMpi());
    }

    /** Whether a rank on another node may have made it fail. One that aborts MPI is known only by the launcher's end. */
    boolean failedElsewhere() {
        return failedElsewhere;
    }

    private boolean isWorker(NodeId node) {
        return layout.isSandboxed() || !node.equals(self);
    }

    private boolean isFailureElsewhere(NodeId node, StepEvent event) {
        // The launcher's end may overtake a worker's word of its rank.
        if (event instanceof StepReport.RankEnded rank)
            return !askedToStop && isWorker(node) && !rank.status().succeeded();
        if (event instanceof StepReport.Aborted) return !askedToStop && isWorker(node);
        return !ending
                && event instanceof StepEvent.LauncherEnded launcher
                && !launcher.ending().status().succeeded();
    }

    @Override
    public void signal(int signal) {
        tellAll(new StepOrder.Signal(signal));
    }

    @Override
    public synchronized CompletableFuture<?> end(Duration grace) {
        askedToStop = !grace.isZero();
        ending = true;
        watch.ending();
        tellAll(new StepOrder.End(grace.toMillis()));
        return CompletableFuture.completedFuture(true);
    }

    @Override
    public Outcome conclude(Outcome outcome) {
        if (mayLackPeers && outcome.failure() != null)
            job.output()
                    .warnOnce(
                            "ranks on different nodes could not connect; if they must reach each other, add --network overlay");
        return watch.conclude(outcome);
    }

    @Override
    public void close() {
        watch.close();
        own.close();
    }

    private final class OwnReports implements NodeStep.Listener {
        @Override
        public void report(StepReport report) {
            StepRunner.this.report(self, report);
        }

        @Override
        public void output(int rank, boolean stderr, byte[] bytes, int length) {
            StepRunner.this.output(self, rank, stderr, bytes, length);
        }
    }
}
