package potluck.agent.job.attempt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.Layout;
import potluck.agent.job.plan.StepCommands;
import potluck.agent.jobnet.OverlayEnd;
import potluck.agent.mpi.Launcher;
import potluck.agent.process.JobProcesses;
import potluck.core.Ending;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Signals;
import potluck.core.Text;
import potluck.core.WaitStatus;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.StepEvent;
import potluck.core.reservation.Attempt;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobCommand;
import potluck.protocol.job.JobProtocol;

/** One step on the submitter's side: starts the launcher and the daemons, and carries the ranks' streams. */
final class StepRunner implements JobProcesses.Listener, Closeable {
    private static final int MAX_SEARCHED_BYTES = 8192;

    private final Scheduler scheduler;
    private final JobContext job;
    private final int number;
    private final Layout layout;
    private final Optional<Path> shim;
    private final @Nullable OverlayEnd overlay;
    private final StepCommands commands;
    private final List<RemoteWorker> workers;
    private final Consumer<AttemptEvent> events;
    private final NodeId self;
    private final AtomicBoolean inputStarted = new AtomicBoolean();
    private final AtomicBoolean wrongMpi = new AtomicBoolean();
    private volatile LocalLauncher.@Nullable LocalStep local;
    private volatile String stub = "";
    private volatile boolean ending;
    private volatile boolean askedToStop;
    private volatile boolean failedElsewhere;

    StepRunner(
            Scheduler scheduler,
            JobContext job,
            int number,
            Preparer.Prepared prepared,
            List<RemoteWorker> workers,
            Consumer<AttemptEvent> events) {
        this.scheduler = scheduler;
        this.job = job;
        this.number = number;
        this.workers = workers;
        this.events = events;
        layout = prepared.layout();
        overlay = prepared.overlay();
        shim = prepared.bundles().shim();
        commands = new StepCommands(job.submission(), layout, prepared.bundles(), prepared.workspace());
        self = layout.self().id();
    }

    void launch(LocalLauncher here, Attempt attempt) throws IOException {
        Host first = layout.hosts().get(0);
        Optional<Launcher> launcher = job.submission().launcher();
        if (launcher.isEmpty()) workers.forEach(worker -> start(worker, commands.direct(worker.host())));
        if (launcher.isEmpty() && !first.local()) return;

        LocalLauncher.LocalStep opened =
                here.open(attempt, first.local() ? commands.ranks(first) : List.of(), shim, overlay, this);
        local = opened;
        if (launcher.isPresent()) startLauncher(opened, launcher.get());
        else whenEnded(opened.start(commands.direct(first), words -> {}), StepEvent.DaemonEnded::new);
    }

    private void startLauncher(LocalLauncher.LocalStep opened, Launcher launcher) throws IOException {
        stub = RawPaths.text(opened.processes()
                .offerStub(workers.stream().map(this::addressOf).toList()));
        JobCommand command = commands.launcher(launcher, stub);
        job.output()
                .detail("launcher: "
                        + Text.shellWords(command.arguments().stream()
                                .map(word -> word.at(""))
                                .toList()));
        CompletableFuture<Ending> ended = opened.start(command, words -> {
            if (job.options().showsLauncher()) job.output().fromLauncher(launcher.withoutNoise(words));
        });
        whenEnded(ended, how -> {
            lookForWrongMpi(how.words());
            return new StepEvent.LauncherEnded(
                    new Ending(how.status(), launcher.withoutNoise(how.words()).strip()));
        });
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

    private String addressOf(RemoteWorker worker) {
        return layout.siteOf(worker.host()).address();
    }

    private void start(RemoteWorker worker, JobCommand daemon) {
        worker.send(new JobProtocol.StartStep(number, daemon, commands.ranks(worker.host())));
    }

    @Override
    public void stubCalled(String host, String line) {
        Launcher launcher = job.submission().launcher().orElseThrow();
        try {
            for (RemoteWorker worker : workers) {
                if (addressOf(worker).equals(host)) start(worker, commands.daemon(launcher, worker.host(), line, stub));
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
    public void unfinalized(int rank) {
        report(self, new StepEvent.Unfinalized(rank));
    }

    @Override
    public void ended(int rank, WaitStatus status) {
        if (!isOurKill(status)) report(self, new StepEvent.RankEnded(rank, status));
    }

    /** Blocks while the user does not read. */
    @Override
    public void output(int rank, boolean stderr, byte[] bytes, int length) {
        if (stderr && length < MAX_SEARCHED_BYTES) lookForWrongMpi(new String(bytes, 0, length, ISO_8859_1));
        job.output().fromRank(rank, stderr, bytes, 0, length);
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
        return !ending
                && event instanceof StepEvent.LauncherEnded launcher
                && !launcher.ending().status().succeeded();
    }

    void report(NodeId node, StepEvent event) {
        if (isFailureElsewhere(node, event)) failedElsewhere = true;
        events.accept(new AttemptEvent.InStep(number, node, event));
        if (event.equals(new StepEvent.RankStarted(0)) && !inputStarted.getAndSet(true)) scheduler.run(this::feedInput);
        LocalLauncher.LocalStep opened = local;
        if (!(event instanceof StepEvent.DaemonEnded ended) || opened == null || stub.isEmpty()) return;
        for (RemoteWorker worker : workers) {
            if (worker.node().equals(node))
                opened.processes()
                        .releaseStub(addressOf(worker), ended.ending().status().shellStatus());
        }
    }

    private void feedInput() throws InterruptedException {
        boolean mayRepeat = job.options().retries > 0;
        try {
            for (int index = 0; ; index++) {
                byte[] chunk =
                        job.options().noStdin ? new byte[0] : job.caller().stdin(index, mayRepeat);
                if (mayRepeat && !job.caller().canReplayStdin()) job.events().accept(new AllocationEvent.InputSpent());
                if (layout.hosts().get(0).local())
                    Objects.requireNonNull(local).processes().feed(chunk);
                else workers.get(0).feed(number, chunk);
                if (chunk.length == 0) return;
            }
        } catch (IOException e) {
            // Rank 0 has ended without reading it all.
        }
    }

    void signal(int signal) {
        workers.forEach(worker -> worker.send(new JobProtocol.Signal(number, signal)));
        LocalLauncher.LocalStep opened = local;
        if (opened != null) opened.processes().signal(signal);
    }

    void end(Duration grace) {
        askedToStop = !grace.isZero();
        ending = true;
        workers.forEach(worker -> worker.endStep(number, grace));
        LocalLauncher.LocalStep opened = local;
        scheduler.run(() -> {
            try {
                if (opened != null) opened.finish(grace);
            } finally {
                report(self, new StepEvent.Drained());
            }
        });
    }

    @Override
    public void close() {
        Quietly.close(local);
    }
}
