package potluck.agent.job.attempt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.agent.job.output.OutputMarks;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.plan.Layout;
import potluck.agent.job.plan.StepCommands;
import potluck.agent.job.watch.StepAccess;
import potluck.agent.job.watch.StepWatch;
import potluck.agent.job.watch.Watches;
import potluck.agent.mpi.Launcher;
import potluck.agent.mpi.PmiLaunch;
import potluck.agent.process.CoreFiles;
import potluck.agent.process.JobProcesses;
import potluck.core.Ending;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Signals;
import potluck.core.Text;
import potluck.core.WaitStatus;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.StepEvent;
import potluck.core.ranks.RankState;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.process.ProcessSpec;

/** One step on the submitter's side: starts the launcher and the daemons, and carries the ranks' streams. */
final class StepRunner implements JobProcesses.Listener, Running, StepAccess, Closeable {
    private static final int MAX_SEARCHED_BYTES = 8192;

    private final Scheduler scheduler;
    private final JobContext job;
    private final int number;
    private final Preparer.Prepared prepared;
    private final Layout layout;

    private final StepCommands commands;
    private final Map<Host, RemoteWorker> workers = new LinkedHashMap<>();
    private final Consumer<AttemptEvent> events;
    private final NodeId self;
    private final StepWatch watch;
    private final Barriers barriers;
    private final StepInput input;
    private final AtomicBoolean wrongMpi = new AtomicBoolean();
    private final AtomicBoolean toldOfHome = new AtomicBoolean();
    // The calls of the stub whose daemons run, and where.
    private final Map<Long, NodeId> calls = new ConcurrentHashMap<>();
    private volatile LocalLauncher.@Nullable LocalStep local;
    private volatile String stub = "";
    private volatile boolean ending;
    private volatile boolean askedToStop;
    private volatile boolean failedElsewhere;

    StepRunner(
            Scheduler scheduler,
            Watches watches,
            JobContext job,
            int number,
            Preparer.Prepared prepared,
            List<ProcessSpec.Variable> variables,
            Consumer<AttemptEvent> events) {
        this.scheduler = scheduler;
        this.job = job;
        this.number = number;
        this.prepared = prepared;
        this.events = events;
        layout = prepared.layout();
        layout.remoteHosts().forEach(host -> workers.put(host, prepared.staged().on(host)));
        commands = new StepCommands(
                job.submission(), layout, prepared.bundles(), prepared.staged().workspace(), variables);
        self = layout.self().id();
        input = new StepInput(scheduler, job, layout, this::feed);
        barriers = new Barriers(layout.launch().ranks(), this::endBarrier);
        watch = watches.open(job.submission(), layout, prepared.bundles().preloads(), this, job.output());
    }

    void launch(LocalLauncher here) throws IOException {
        Host first = layout.hosts().get(0);
        boolean servesPmi = commands.pmiJob() != 0;
        Optional<Launcher> launcher = job.submission().launcher().filter(any -> !servesPmi);
        if (servesPmi) {
            job.output().detail("launcher: " + PmiLaunch.DESCRIPTION);
            report(self, new StepEvent.ServingPmi());
        }
        if (launcher.isEmpty()) workers.keySet().forEach(host -> start(host, 0, commands.direct(host)));
        if (launcher.isEmpty() && !first.local()) return;
        Connected connected = prepared.connected();
        // A script may need the Internet, and has no ranks to reach.
        boolean isScript = job.submission().request().role() == JobRequest.Role.SCRIPT_HERE;
        LocalLauncher.LocalStep opened = here.open(
                connected.attempt(),
                first.local() ? commands.ranks(first) : List.of(),
                first.parts().stream().allMatch(part -> part.node().id().equals(self)),
                prepared.bundles().preloads().files(),
                isScript ? null : connected.overlay(),
                connected.survival().termsFor(self),
                this);
        local = opened;
        Optional.ofNullable(connected.survival().marks())
                .ifPresent(marks -> marks.acknowledgeTo(self, opened.processes()::acknowledge));
        if (servesPmi) opened.processes().servePmi(commands.pmiJob());
        if (launcher.isPresent()) startLauncher(opened, launcher.get());
        else whenEnded(opened.start(commands.direct(first), words -> {}), StepEvent.DaemonEnded::new);
    }

    private void startLauncher(LocalLauncher.LocalStep opened, Launcher launcher) throws IOException {
        stub = RawPaths.text(opened.processes()
                .offerStub(
                        workers.keySet().stream().map(this::addressOf).toList(),
                        layout.launch().spawns()));
        Path hostfile = prepared.ownsWorkers()
                ? prepared.staged().workspace().hostfile()
                : opened.writeHostfile(job.submission().hostfile(layout));
        JobCommand command = commands.launcher(launcher, hostfile, stub);
        job.output()
                .detail("launcher: "
                        + Text.shellWords(command.arguments().stream()
                                .map(word -> word.at(""))
                                .toList()));
        CompletableFuture<Ending> ended = opened.start(command, words -> {
            lookForFailedConnection(words);
            explainSpawning(words);
            if (job.spec().showsLauncher()) job.output().fromLauncher(launcher.withoutNoise(words));
        });
        whenEnded(ended, how -> {
            lookForWrongMpi(how.words());

            return new StepEvent.LauncherEnded(
                    new Ending(how.status(), launcher.withoutNoise(how.words()).strip()));
        });
    }

    private void explainSpawning(String words) {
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
    }

    private void whenEnded(CompletableFuture<Ending> process, Function<Ending, StepEvent> asEvent) {
        var unused = process.whenComplete((how, error) -> {
            if (!ending && wasStopped())
                events.accept(new AttemptEvent.NodeLost(self, "its agent stalled for longer than the job's lease"));
            else if (error != null)
                events.accept(new AttemptEvent.Broken(Causes.asFailure("lost the job's processes", error)));
            else if (!isOurKill(how.status())) report(self, asEvent.apply(how));
        });
    }

    private boolean wasStopped() {
        LocalLauncher.LocalStep opened = local;
        return opened != null && opened.processes().wasStopped();
    }

    /** What this node has ended itself says nothing about the job. */
    private boolean isOurKill(WaitStatus status) {
        return Signals.endedByForce(status) && wasStopped();
    }

    private String addressOf(Host host) {
        return layout.siteOf(host).address();
    }

    /** Never after the order to end, which a worker would have forgotten by then. */
    private synchronized void start(Host host, long call, JobCommand daemon) {
        if (ending) return;
        calls.put(call, host.runner().id());
        prepared.staged()
                .on(host)
                .send(new JobProtocol.StartStep(number, call, daemon, commands.ranks(host), commands.pmiJob()));
    }

    @Override
    public void stubCalled(long call, String address, String line) {
        Launcher launcher = job.submission().launcher().orElseThrow();
        try {
            for (Host host : workers.keySet()) {
                if (addressOf(host).equals(address)) start(host, call, commands.daemon(launcher, host, line, stub));
            }
        } catch (FailureException e) {
            events.accept(new AttemptEvent.Broken(e.failure()));
        }
    }

    @Override
    public void started(int rank) {
        report(self, new StepEvent.RankStarted(rank));
    }

    @Override
    public void crashed(RankState rank) {
        crashedOn(self, rank, CoreFiles.areWrittenInPlace());
    }

    void crashedOn(NodeId node, RankState rank, boolean leavesCore) {
        layout.startedBy(node).ifPresent(host -> watch.crashed(host, rank, leavesCore));
    }

    @Override
    public void unfinalized(int rank) {
        report(self, new StepEvent.Unfinalized(rank));
    }

    @Override
    public void complete() {
        events.accept(new AttemptEvent.WorkComplete());
    }

    @Override
    public void atBarrier(int rank, byte[] pairs) {
        atBarrierOn(self, rank, pairs);
    }

    void atBarrierOn(NodeId node, int rank, byte[] pairs) {
        if (layout.startedBy(node).filter(host -> host.has(rank)).isEmpty()) return;
        report(node, new StepEvent.AtBarrier(rank));
        barriers.arrive(rank, pairs);
    }

    /** Also while the step ends, since ranks that have saved their work go on to MPI_Finalize. */
    private void endBarrier(byte[] pairs) {
        workers.values().forEach(worker -> worker.send(new JobProtocol.EndBarrier(number, pairs)));
        LocalLauncher.LocalStep opened = local;
        if (opened != null) opened.processes().endBarrier(pairs);
    }

    @Override
    public void aborted(int rank, int status) {
        report(self, new StepEvent.Aborted(rank, status));
    }

    @Override
    public void ended(int rank, WaitStatus status) {
        if (!isOurKill(status)) report(self, new StepEvent.RankEnded(rank, status));
    }

    /** Blocks while the user does not read. */
    @Override
    public void output(int rank, boolean stderr, byte[] bytes, int length) {
        output(self, rank, stderr, bytes, length);
    }

    void output(NodeId from, int rank, boolean stderr, byte[] bytes, int length) {
        if (stderr && length < MAX_SEARCHED_BYTES) {
            String words = new String(bytes, 0, length, ISO_8859_1);
            lookForWrongMpi(words);
            lookForFailedConnection(words);
        }
        Runnable writing = () -> job.output().fromRank(Math.max(-1, rank), stderr, bytes, 0, length);
        OutputMarks marks = prepared.connected().survival().marks();
        if (marks == null) writing.run();
        else marks.count(from, writing);
    }

    private void lookForFailedConnection(String words) {
        if (Launcher.saysConnectionFailed(words)) events.accept(new AttemptEvent.ConnectionFailed());
    }

    private void lookForWrongMpi(String words) {
        if (words.contains(Launcher.MISMATCH_TOKEN) && !wrongMpi.getAndSet(true))
            report(self, new StepEvent.WrongMpi());
    }

    /** Whether a rank on another node may have made it fail. One that aborts MPI is known only by the launcher's end. */
    boolean failedElsewhere() {
        return failedElsewhere;
    }

    private boolean isFailureElsewhere(NodeId node, StepEvent event) {
        // The launcher's end may overtake a worker's word of its rank.
        if (event instanceof StepEvent.RankEnded rank)
            return !askedToStop && !node.equals(self) && !rank.status().succeeded();
        if (event instanceof StepEvent.Aborted) return !askedToStop && !node.equals(self);
        return !ending
                && event instanceof StepEvent.LauncherEnded launcher
                && !launcher.ending().status().succeeded();
    }

    void report(NodeId node, StepEvent event) {
        if (isFailureElsewhere(node, event)) failedElsewhere = true;
        if (event instanceof StepEvent.RankEnded rank) watch.rankEnded(rank.rank());
        events.accept(new AttemptEvent.InStep(node, event));
        if (event instanceof StepEvent.RankStarted started) input.rankStarted(started.rank());
    }

    void daemonEnded(NodeId node, long call, Ending how) {
        report(node, new StepEvent.DaemonEnded(how));
        LocalLauncher.LocalStep opened = local;
        if (opened != null && !stub.isEmpty() && calls.remove(call, node))
            opened.processes().releaseStub(call, how.status().shellStatus());
    }

    void failedOn(NodeId node, Failure failure) {
        events.accept(new AttemptEvent.WorkerFailed(node, failure));
    }

    void leftInHome(NodeId node, String path) {
        Host host = layout.startedBy(node).orElse(null);
        if (host == null || toldOfHome.getAndSet(true)) return;
        job.output()
                .warn(
                        "warning: a rank on " + host.runner().name() + " wrote ~/" + path
                                + ", which does not come back, since each node gives a job an empty home; write results in the current directory");
    }

    private void feed(Host host, byte[] chunk) throws IOException, InterruptedException {
        if (host.local()) Objects.requireNonNull(local).processes().feed(chunk);
        else prepared.staged().on(host).feed(number, chunk);
    }

    @Override
    public void signal(int signal) {
        workers.values().forEach(worker -> worker.send(new JobProtocol.Signal(number, signal)));
        LocalLauncher.LocalStep opened = local;
        if (opened != null) opened.processes().signal(signal);
    }

    @Override
    public synchronized CompletableFuture<?> end(Duration grace) {
        askedToStop = !grace.isZero();
        ending = true;
        watch.ending();
        workers.values().forEach(worker -> worker.endStep(number, grace));
        LocalLauncher.LocalStep opened = local;
        scheduler.run(() -> {
            try {
                if (opened != null) opened.finish(grace);
            } finally {
                report(self, new StepEvent.Drained());
            }
        });
        return CompletableFuture.completedFuture(true);
    }

    @Override
    public Outcome conclude(Outcome outcome) {
        return watch.conclude(outcome);
    }

    @Override
    public CompletableFuture<List<RankState>> look(Host host, RankState.Depth depth) {
        if (!host.local()) return prepared.staged().on(host).questions().look(number, host.ranks(), depth);
        LocalLauncher.LocalStep opened = local;
        if (opened == null) return CompletableFuture.completedFuture(List.of());
        return depth == RankState.Depth.STACK
                ? scheduler.call(() -> opened.processes().look(depth))
                : CompletableFuture.completedFuture(opened.processes().look(depth));
    }

    @Override
    public int visit(Host host, Visitor visitor) throws IOException {
        if (!host.local()) return prepared.staged().on(host).questions().visit(number, visitor);
        LocalLauncher.LocalStep opened = local;
        if (opened == null) throw new IOException("its ranks have not started yet");
        try (LocalSocket command = opened.processes().visit()) {
            return visitor.talk(command.frames(), command);
        }
    }

    @Override
    public void close() {
        watch.close();
        Quietly.close(local);
    }
}
