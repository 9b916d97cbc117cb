package potluck.coordinator.attempt;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.kept.KeptFiles;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobBundles;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.workspace.Workspace;
import potluck.core.NodeId;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.StepReport;
import potluck.core.reservation.Attempt;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Digests;
import potluck.platform.Quietly;
import potluck.platform.Resources;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileService;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.Image;
import potluck.share.pieces.SourceOrder;
import potluck.share.serving.Asker;
import potluck.share.serving.ShownFiles;
import potluck.share.serving.SoftwareTrees;

/** Some workers that have one set of a job's files. Any number of steps can run on them, in turn or side by side. */
final class StagedWorkers implements Closeable {
    private record Watcher(Set<NodeId> nodes, Consumer<AttemptEvent> events) {}

    private record Said(NodeId node, AttemptEvent event) {}

    private final JobSource source;
    private final JobBundles bundles;
    private final Workspace workspace;
    private final StagingProgress progress;
    private final MissedFiles missed;
    // By the kind of processor.
    private final Map<String, String> softwareKeys = new HashMap<>();
    // By those keys.
    private final Map<String, FileService> software = new ConcurrentHashMap<>();
    private final ShownFiles shown;
    private final AttemptFiles files;
    // Null if no worker mounts the user's files.
    private final OwnPaths.@Nullable Workspace mounted;
    // Null if none mounts this machine's software.
    private final @Nullable SoftwareTrees trees;
    // None unless those trees are of an image.
    private final List<Image> images;
    private final Resources resources = new Resources();
    private final Map<NodeId, RemoteWorker> workers = new LinkedHashMap<>();
    private final Map<Integer, StepRunner> steps = new ConcurrentHashMap<>();

    private final List<Watcher> watchers = new ArrayList<>();
    // All but signs of life, for the steps that come later.
    private final List<Said> said = new ArrayList<>();
    private volatile List<JobProtocol.Order> orders = List.of();
    private volatile @Nullable Attempt orderedUnder;

    private volatile boolean failedElsewhere;
    private volatile Runnable afterClosing = () -> {};

    /** Closing this closes {@code workspace}. */
    StagedWorkers(
            JobSource source,
            JobBundles bundles,
            Workspace workspace,
            AttemptFiles files,
            OwnPaths.@Nullable Workspace mounted,
            @Nullable SoftwareTrees trees,
            List<Image> images,
            ShownFiles shown,
            StagingProgress progress) {
        this.files = files;
        this.mounted = mounted;
        this.trees = trees;
        this.images = images;
        this.shown = shown;
        this.source = source;
        this.bundles = bundles;
        this.workspace = resources.add(workspace);
        this.progress = progress;
        missed = new MissedFiles(source);
    }

    /** Sends each of {@code hosts} its order. Call this once, before any other method. */
    void order(RemoteWorkers connector, Attempt attempt, List<Host> hosts, List<JobProtocol.Order> ofHosts) {
        connector.claim(attempt).ifPresent(resources::add);
        orders = ofHosts;
        orderedUnder = attempt;
        ofHosts.stream()
                .flatMap(order -> Stream.ofNullable(order.ownPaths().software()))
                .forEach(wanted -> software.computeIfAbsent(
                        wanted.key(),
                        any -> serve(connector, wanted, hosts.get(0).runner().id())));
        for (int i = 0; i < hosts.size(); i++) {
            NodeInfo worker = hosts.get(i).runner();
            workers.put(
                    worker.id(),
                    resources.add(connector.create(
                            attempt,
                            worker.id(),
                            new WorkerReports(worker, ofHosts.get(i).ownPaths()))));
        }
        for (int i = 0; i < hosts.size(); i++) on(hosts.get(i)).order(ofHosts.get(i), workspace.ticket());
    }

    /** A failure is told as that of {@code first}. */
    private FileService serve(RemoteWorkers connector, OwnPaths.Software wanted, NodeId first) {
        return images.stream()
                .filter(image -> image.id().equals(wanted.version()))
                .findFirst()
                .map(image -> connector
                        .images()
                        .serve(
                                image,
                                wanted.key(),
                                resources,
                                failure -> tell(first, new AttemptEvent.Broken(failure))))
                .orElseGet(
                        () -> connector.offerSoftware(wanted.key(), Objects.requireNonNull(trees), shown, resources));
    }

    /** What the workers were given. */
    KeptFiles asKept() {
        return new KeptFiles(
                orders,
                workspace.ticket(),
                workspace.hostfile(),
                workspace.published().originals(),
                workers.keySet(),
                trees,
                workspace.published().sharedStart(),
                images);
    }

    List<JobProtocol.Order> ordersFor(Attempt attempt, Connected connected, List<Host> hosts) {
        Submission submission = source.submission();
        NodeInfo self = connected.layout().self();
        List<JobProtocol.Order> made = new ArrayList<>();
        // Workers with the software come first, since only those can pass it on.
        Map<String, List<NodeId>> rows = hosts.stream()
                .filter(host -> !host.local())
                .sorted(Comparator.comparing(
                        host -> bundles.softwareOn(self, host).isEmpty()))
                .collect(Collectors.groupingBy(
                        StagedWorkers::kindOf,
                        Collectors.mapping(host -> host.runner().id(), Collectors.toList())));
        for (Host host : hosts) {
            List<NodeId> row = rows.getOrDefault(kindOf(host), List.of());
            List<NodeId> sources = host.local()
                    ? List.of(self.id())
                    : SourceOrder.of(row, row.indexOf(host.runner().id()), self.id());
            OwnPaths paths = ownPathsOn(self, host);
            made.add(new JobProtocol.Order(
                    attempt,
                    connected.attempt(),
                    submission.request().id(),
                    Math.max(1, Math.min(host.ranks(), host.slots())),
                    bundles.readOnlyNames(),
                    sources,
                    connected.network().overlay(),
                    connected.layout().hostnameOf(host),
                    paths,
                    paths.software() == null ? submission.interpreter().orElse(null) : null,
                    submission.inspection().mpi4py(),
                    submission.request().user(),
                    Home.uid(),
                    submission.request().shownProgram(),
                    connected.survival().terms()));
        }
        return made;
    }

    private static String kindOf(Host host) {
        return host.runner().machine().arch();
    }

    private OwnPaths ownPathsOn(NodeInfo self, Host host) {
        return new OwnPaths(
                source.submission().showsFiles(host.runner()) ? mounted : null,
                bundles.softwareOn(self, host)
                        .map(its -> its.forWorker(
                                softwareKeys.computeIfAbsent(kindOf(host), any -> Digests.randomHex(16)),
                                shown.version()))
                        .orElse(null));
    }

    /** Whether they were given their orders under that attempt. */
    boolean areOf(Attempt attempt) {
        return attempt.equals(orderedUnder);
    }

    RemoteWorker on(Host host) {
        return Objects.requireNonNull(workers.get(host.runner().id()));
    }

    JobBundles bundles() {
        return bundles;
    }

    Workspace workspace() {
        return workspace;
    }

    StagingProgress progress() {
        return progress;
    }

    /** {@code events} hears what those workers have said and will say, until the result is closed. It must not block. */
    synchronized Closeable watch(Set<NodeId> nodes, Consumer<AttemptEvent> events) {
        Watcher watcher = new Watcher(nodes, events);
        said.stream().filter(each -> nodes.contains(each.node())).forEach(each -> events.accept(each.event()));
        watchers.add(watcher);
        return () -> unwatch(watcher);
    }

    private synchronized void unwatch(Watcher watcher) {
        watchers.remove(watcher);
    }

    private synchronized void tell(NodeId node, AttemptEvent event) {
        if (!(event instanceof AttemptEvent.Heard)) said.add(new Said(node, event));
        for (Watcher watcher : watchers) {
            if (watcher.nodes().contains(node)) watcher.events().accept(event);
        }
    }

    synchronized boolean isInUse() {
        return !watchers.isEmpty();
    }

    private synchronized boolean isSound() {
        return said.stream().allMatch(each -> each.event() instanceof AttemptEvent.WorkerReady);
    }

    /** Whether a step that needs {@code wanted} and {@code places} on {@code nodes} would find here what new mounts would show it. */
    boolean canServe(Set<NodeId> nodes, JobBundles wanted, List<String> places) {
        return workers.keySet().containsAll(nodes)
                && mounted != null
                && mounted.places().containsAll(places)
                && bundles.covers(wanted)
                && isSound()
                && workers.values().stream().noneMatch(RemoteWorker::hasResumed)
                && shown.areUnchanged();
    }

    /** Whether these workers can start another step, with code that is still that of this machine. */
    boolean hasCurrentCode() {
        return workers.isEmpty()
                || (workers.values().stream().noneMatch(RemoteWorker::hasResumed)
                        && bundles.hasCurrentCode()
                        && shown.areUnchanged());
    }

    /** Passes what workers say of that step to it, until the result is closed. */
    Closeable route(int number, StepRunner step) {
        steps.put(number, step);
        return () -> {
            if (step.failedElsewhere()) failedElsewhere = true;
            steps.remove(number);
        };
    }

    /** A file that a failed step's ranks may have missed. Call this before results are delivered. */
    Optional<String> missedFile() {
        boolean failed = failedElsewhere || steps.values().stream().anyMatch(StepRunner::failedElsewhere);
        return failed && !workers.isEmpty() ? missed.hint(bundles.hasCopies()) : Optional.empty();
    }

    void collect() {
        workers.values().forEach(RemoteWorker::collect);
    }

    /** No step waits for that worker any longer. */
    void disconnect(NodeId worker) {
        Quietly.close(workers.get(worker));
        tell(worker, new AttemptEvent.WorkerDone(worker));
    }

    void afterClosing(Runnable task) {
        afterClosing = task;
    }

    @Override
    public void close() {
        resources.close();
        afterClosing.run();
    }

    /** Passes on what one worker says. */
    private final class WorkerReports implements RemoteWorker.Listener {
        private final NodeInfo worker;
        private final OwnPaths paths;
        private volatile String keptAt = "its cache";

        WorkerReports(NodeInfo worker, OwnPaths paths) {
            this.worker = worker;
            this.paths = paths;
        }

        @Override
        public void event(AttemptEvent event) {
            tell(worker.id(), event);
        }

        @Override
        public void fetching(JobProtocol.Fetching report) {
            progress.fetching(worker.id(), report);
        }

        @Override
        public void ready(JobProtocol.Ready report) {
            if (report.keptAt() != null) keptAt = report.keptAt();
            progress.ready(worker.id(), report);
            event(new AttemptEvent.WorkerReady(worker.id()));
        }

        @Override
        public void report(int step, StepReport report) {
            Optional.ofNullable(steps.get(step)).ifPresent(runner -> runner.report(worker.id(), report));
        }

        @Override
        public void output(int step, int rank, boolean stderr, byte[] bytes, int length) {
            missed.heard(bytes, length);
            Optional.ofNullable(steps.get(step))
                    .ifPresent(runner -> runner.output(worker.id(), rank, stderr, bytes, length));
        }

        @Override
        public void serveFiles(FrameStream calls, LastingProcess.Place place, boolean resumes, Scheduler scheduler)
                throws IOException {
            if (paths.workspace() == null) throw new ProtocolException("the node works in copies");
            Asker asker = files.askerFor(
                    worker,
                    Objects.requireNonNull(workers.get(worker.id())).questions(),
                    () -> steps.values().stream()
                            .filter(step -> step.runsOn(worker.id()))
                            .toList());
            files.served().serve(calls, worker.name(), workspace.sentAhead(), asker, place, resumes, scheduler);
        }

        @Override
        public Optional<FileService> software() {
            return Optional.ofNullable(paths.software()).map(wanted -> software.get(wanted.key()));
        }

        @Override
        public boolean results(InputStream in) {
            return workspace.results().accept(worker.name(), keptAt, in);
        }
    }
}
