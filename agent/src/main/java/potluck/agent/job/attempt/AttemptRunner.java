package potluck.agent.job.attempt;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.Layout;
import potluck.agent.job.plan.Submission;
import potluck.agent.job.software.JobSoftware;
import potluck.agent.job.workspace.Workspaces;
import potluck.agent.jobnet.JobNetwork;
import potluck.core.NodeId;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.StepEvent;
import potluck.core.reservation.Attempt;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OwnPaths;
import potluck.share.results.ResultMerger;
import potluck.share.serving.LiveDirectory;
import potluck.share.serving.SoftwareTrees;

/** Does what a job's {@link potluck.core.allocation.Allocation} decides about one attempt. No public method waits for a peer. */
public final class AttemptRunner {
    private static final Logger LOG = LoggerFactory.getLogger(AttemptRunner.class);
    private static final int SOURCES_IN_CHAIN = 2;

    private record Ordered(Preparer.Prepared prepared, StagingProgress progress, List<RemoteWorker> workers) {}

    private final Scheduler scheduler;
    private final RemoteWorkers connector;
    private final LocalLauncher local;
    private final JobContext job;
    private final Attempt attempt;
    private final Resources resources = new Resources();
    private final Map<Integer, StepRunner> steps = new ConcurrentHashMap<>();
    private final AtomicBoolean toldOfHome = new AtomicBoolean();
    private final MissedFiles missed;
    private volatile @Nullable Ordered ordered;

    AttemptRunner(Scheduler scheduler, RemoteWorkers connector, LocalLauncher local, JobContext job, Attempt attempt) {
        this.scheduler = scheduler;
        this.connector = connector;
        this.local = local;
        this.job = job;
        this.attempt = attempt;
        missed = new MissedFiles(job.submission());
    }

    private void post(AttemptEvent event) {
        job.events().accept(new AllocationEvent.During(attempt, event));
    }

    private void broken(String problem, Exception error) {
        if (Causes.isBug(error)) LOG.error("job {} failed", attempt, error);
        post(new AttemptEvent.Broken(Causes.asFailure(problem, error)));
    }

    void prepare(Preparer preparer, List<Host> hosts, Workspaces.Destination results) {
        try {
            preparer.prepare(job, attempt, hosts, results, resources, this::post)
                    .ifPresent(this::order);
        } catch (IOException | RuntimeException e) {
            broken("cannot prepare the job", e);
        }
    }

    private void order(Preparer.Prepared prepared) {
        Layout layout = prepared.layout();
        StagingProgress progress = new StagingProgress(
                scheduler, job.output(), layout.remoteHosts().size());
        List<RemoteWorker> workers = layout.remoteHosts().stream()
                .map(host ->
                        resources.add(connector.create(attempt, host, new WorkerReports(host, prepared, progress))))
                .toList();
        ordered = new Ordered(prepared, progress, workers);
        post(new AttemptEvent.Ordered());
        for (int i = 0; i < workers.size(); i++) {
            // A chain: each worker fetches from the one before it, so every link carries about one copy.
            List<NodeId> sources = new ArrayList<>();
            for (int before = i - 1; before >= 0 && sources.size() < SOURCES_IN_CHAIN; before--)
                sources.add(workers.get(before).node());
            sources.add(layout.self().id());
            workers.get(i)
                    .order(
                            orderFor(workers.get(i).host(), sources, prepared),
                            prepared.workspace().ticket());
        }
    }

    private JobProtocol.Order orderFor(Host host, List<NodeId> sources, Preparer.Prepared prepared) {
        Submission submission = job.submission();
        OwnPaths paths = ownPathsOn(host, prepared);
        return new JobProtocol.Order(
                attempt,
                host.ranks(),
                prepared.bundles().readOnlyNames(),
                sources,
                prepared.network().overlay(),
                prepared.layout().hostnameOf(host),
                paths,
                paths.software() == null ? submission.interpreter().orElse(null) : null,
                submission.inspection().mpi4py(),
                submission.request().user(),
                submission.request().shownProgram());
    }

    private OwnPaths ownPathsOn(Host host, Preparer.Prepared prepared) {
        NodeInfo self = prepared.layout().self();
        List<Host> withSoftware = prepared.layout().remoteHosts().stream()
                .filter(each -> prepared.bundles().softwareOn(self, each).isPresent())
                .toList();
        // A tree, so that the submitter sends each piece once and no piece passes through many workers.
        int place = withSoftware.indexOf(host);
        NodeId peer =
                place < 1 ? null : withSoftware.get((place - 1) / 2).runner().id();
        return new OwnPaths(
                job.options().isLive() ? RawPaths.text(prepared.workspace().localDirectory()) : null,
                prepared.bundles()
                        .softwareOn(self, host)
                        .map(software -> software.forWorker(peer))
                        .orElse(null));
    }

    private Ordered ordered() {
        return Objects.requireNonNull(ordered, "the attempt is not prepared");
    }

    public Layout layout() {
        return ordered().prepared().layout();
    }

    public Path hostfile() {
        return ordered().prepared().workspace().hostfile();
    }

    /** How that worker gets the files, as {@code jobs} says it. */
    public String filesOn(NodeId worker) {
        return ordered().progress().filesOn(worker);
    }

    public List<String> stayBehind() {
        return ordered().prepared().bundles().stayBehind(job.submission());
    }

    public void finishStaging() {
        ordered().progress().finish();
    }

    public void launch(int number) {
        StepRunner step = resources.add(new StepRunner(
                scheduler, job, number, ordered().prepared(), ordered().workers(), this::post));
        steps.put(number, step);
        try {
            step.launch(local, attempt);
        } catch (IOException | RuntimeException e) {
            broken("cannot run the job", e);
        }
    }

    public void signal(int step, int signal) {
        Objects.requireNonNull(steps.get(step)).signal(signal);
    }

    public void endStep(int step, Duration grace) {
        Objects.requireNonNull(steps.get(step)).end(grace);
    }

    /** The network was trusted from an earlier test, and a firewall may have closed since. */
    public void retestNetwork() {
        JobNetwork network = ordered().prepared().network();
        scheduler.run(() -> network.retest().ifPresent(failure -> post(new AttemptEvent.PathClosed(failure))));
    }

    public void collect() {
        ordered().workers().forEach(RemoteWorker::collect);
    }

    public void disconnect(NodeId worker) {
        ordered().workers().stream().filter(each -> each.node().equals(worker)).forEach(RemoteWorker::close);
    }

    public void deliver() {
        if (!job.options().isLive()
                && !layout().remoteHosts().isEmpty()
                && steps.values().stream().anyMatch(StepRunner::failedElsewhere))
            missed.hint().ifPresent(job.output()::warn);
        finishResults(ResultMerger::finish);
    }

    public void setAside() {
        Layout layout = layout();
        if (job.options().isLive())
            job.output()
                    .warn(
                            "the ranks worked in the current directory itself, so the retry will find the files that they wrote");
        else if (layout.launch().ranks()
                        > layout.remoteHosts().stream().mapToInt(Host::ranks).sum()
                && ordered()
                        .prepared()
                        .workspace()
                        .localDirectory()
                        .equals(job.submission().request().invocation().directory()))
            job.output()
                    .warn(
                            "warning: the ranks on this machine worked in the current directory itself, so the retry will find any files that they wrote");
        finishResults(ResultMerger::setAside);
    }

    private void finishResults(Function<ResultMerger, List<String>> finish) {
        try {
            ResultMerger results = ordered().prepared().workspace().results();
            finish.apply(results).forEach(job.output()::warn);
            results.shortfall().ifPresent(failure -> post(new AttemptEvent.Undelivered(failure)));
        } catch (RuntimeException e) {
            broken("cannot deliver the job's results", e);
        }
        post(new AttemptEvent.Delivered());
    }

    public void close(boolean doubtNetwork) {
        if (doubtNetwork) ordered().prepared().network().doubt();
        resources.close();
    }

    /** Passes on what one worker says. */
    private final class WorkerReports implements RemoteWorker.Listener {
        private final NodeInfo worker;
        private final Optional<LiveDirectory> directory;
        private final Optional<SoftwareTrees> software;
        private final StagingProgress progress;
        private volatile String keptAt = "its cache";

        WorkerReports(Host host, Preparer.Prepared prepared, StagingProgress progress) {
            worker = host.runner();
            directory = prepared.workspace().served();
            software = prepared.bundles()
                    .softwareOn(prepared.layout().self(), host)
                    .map(JobSoftware::trees);
            this.progress = progress;
        }

        @Override
        public void event(AttemptEvent event) {
            post(event);
        }

        @Override
        public void fetching(JobProtocol.Fetching report) {
            progress.fetching(worker.id(), report);
        }

        @Override
        public void ready(JobProtocol.Ready report) {
            if (report.keptAt() != null) keptAt = report.keptAt();
            progress.ready(worker.id(), report);
            post(new AttemptEvent.WorkerReady(worker.id()));
        }

        @Override
        public void inStep(int step, StepEvent event) {
            StepRunner runner = steps.get(step);
            if (runner != null) runner.report(worker.id(), event);
        }

        @Override
        public void leftInHome(String path) {
            if (toldOfHome.getAndSet(true)) return;
            job.output()
                    .warn(
                            "warning: a rank on " + worker.name() + " wrote ~/" + path
                                    + ", which does not come back, since each node gives a job an empty home; write results in the current directory");
        }

        @Override
        public void output(int step, int rank, boolean stderr, byte[] bytes, int length) {
            StepRunner runner = steps.get(step);
            missed.heard(bytes, length);
            if (runner != null) runner.output(rank, stderr, bytes, length);
        }

        @Override
        public Optional<LiveDirectory> directory() {
            return directory;
        }

        @Override
        public Optional<SoftwareTrees> software() {
            return software;
        }

        @Override
        public boolean results(InputStream in) {
            return ordered().prepared().workspace().results().accept(worker.name(), keptAt, in);
        }
    }
}
