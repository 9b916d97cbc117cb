package potluck.coordinator.attempt;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.image.ConfinedRoot;
import potluck.coordinator.image.Roots;
import potluck.coordinator.kept.KeptAllocation;
import potluck.coordinator.kept.KeptFiles;
import potluck.coordinator.kept.KeptWork;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.plan.Bundler;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobBundles;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.plan.Surprises;
import potluck.coordinator.software.JobSoftware;
import potluck.coordinator.workspace.MountPlaces;
import potluck.coordinator.workspace.Workspace;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Obstacle;
import potluck.core.reservation.Attempt;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.mesh.membership.Roster;
import potluck.node.jobnet.JobNetwork;
import potluck.node.jobnet.NetworkChooser;
import potluck.node.jobnet.NoNetwork;
import potluck.node.jobnet.OverlayEnd;
import potluck.node.jobnet.Overlays;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.JobSpec;
import potluck.share.serving.JobRights;
import potluck.share.serving.ShownFiles;

/** Gives an attempt its network, its workspace and its workers. */
public final class Preparer {
    /**
     * All that a step needs.
     *
     * @param bundles what it asked for; the workers may have more
     * @param hostfile null unless the one on the share is that of its layout
     */
    record Prepared(
            Connected connected,
            Layout layout,
            JobBundles bundles,
            StagedWorkers staged,
            @Nullable Path hostfile,
            boolean ownsWorkers) {
        /** With workers that were staged for it. */
        static Prepared owning(Connected connected, Layout layout, StagedWorkers staged) {
            return new Prepared(
                    connected,
                    layout,
                    staged.bundles(),
                    staged,
                    staged.workspace().hostfile(),
                    true);
        }

        /** With workers that were staged for another, and outlast it. */
        static Prepared borrowing(Connected connected, Layout layout, JobBundles bundles, StagedWorkers staged) {
            return new Prepared(connected, layout, bundles, staged, null, false);
        }

        /** For a step that is just what these workers were staged for. */
        Prepared lent() {
            return new Prepared(connected, layout, bundles, staged, hostfile, false);
        }

        /** Whether an earlier agent has sent the files, so that this one knows nothing of them. */
        boolean wasTakenUp() {
            return bundles.equals(JobBundles.NONE);
        }
    }

    private final Scheduler scheduler;
    private final Roster roster;
    private final NetworkChooser networks;
    private final Overlays overlays;
    private final Bundler bundler;
    private final Workspaces workspaces;
    private final RemoteWorkers connector;
    private final Roots roots;

    public Preparer(
            Scheduler scheduler,
            Roster roster,
            NetworkChooser networks,
            Overlays overlays,
            Bundler bundler,
            Workspaces workspaces,
            RemoteWorkers connector,
            Roots roots) {
        this.roots = roots;
        this.connector = connector;
        this.scheduler = scheduler;
        this.roster = roster;
        this.networks = networks;
        this.overlays = overlays;
        this.bundler = bundler;
        this.workspaces = workspaces;
    }

    /** Blocks. Empty if some nodes cannot be on the network, which {@code events} then hears. {@code running} is null unless the attempt has outlived an earlier agent. */
    Optional<Prepared> prepare(
            JobContext job,
            Attempt attempt,
            List<Host> hosts,
            Workspaces.Destination results,
            long patienceMillis,
            @Nullable KeptWork running,
            Resources resources,
            Consumer<AttemptEvent> events)
            throws IOException {
        Submission submission = job.submission();
        AttemptFiles files = resources.add(new AttemptFiles(scheduler, job, workspaces, attempt, results));
        if (running == null) files.undoEarlier();
        else files.served();
        CompletableFuture<JobBundles> packing = scheduler.call(() -> resources.add(pack(job, hosts, files)));
        boolean needsNetwork = submission.needsNetwork();
        resources.add(connector.bePatient(patienceMillis));
        JobNetwork network = running != null && !running.allocation().overlay().isEmpty()
                ? NetworkChooser.earlierOverlay(running.allocation().overlay())
                : networks.networkFor(
                        Layout.machines(roster.self(), hosts),
                        needsNetwork,
                        job.spec().nodes().network());
        if (!network.obstacles().isEmpty()) {
            events.accept(new AttemptEvent.Obstructed(network.obstacles().stream()
                    .map(each -> new Obstacle(each.node().id(), each.node().name(), each.failure()))
                    .toList()));
            return Optional.empty();
        }
        OverlayEnd overlay = join(attempt, network, patienceMillis, resources, events);
        Layout layout = layOut(submission, network, hosts, overlay != null);
        if (overlay != null && job.spec().nodes().network() == JobSpec.Network.AUTO)
            job.output().informOnce("network: " + network.describe() + "; the ranks reach only each other");
        else if (needsNetwork || overlay != null) describe(network, layout, job.output());
        Surprises.of(submission, layout).forEach(job.output()::warnOnce);
        job.timeline().mark("network");

        JobBundles bundles = packing.join();
        Survival survival = Survival.of(submission.work(), patienceMillis);
        Connected connected = new Connected(attempt, network, overlay, layout, survival, files);
        KeptFiles inUse = running == null ? null : running.filesInUse();
        StagedWorkers staged = resources.add(
                inUse != null
                        ? reach(job, attempt, connected, layout, inUse, results)
                        : stage(job, job.source(), attempt, connected, layout, bundles, results));
        job.timeline().mark("publish");
        return Optional.of(Prepared.owning(connected, layout, staged));
    }

    private @Nullable OverlayEnd join(
            Attempt attempt,
            JobNetwork network,
            long patienceMillis,
            Resources resources,
            Consumer<AttemptEvent> events) {
        if (network.overlay().isEmpty()) return null;
        return resources.add(overlays.join(
                attempt,
                network.overlay(),
                patienceMillis,
                failure -> events.accept(new AttemptEvent.PathClosed(failure))));
    }

    /** Reaches the workers of an allocation that has outlived an earlier agent. Its network was tested when it began. */
    Prepared resume(
            JobContext job,
            KeptAllocation allocation,
            KeptFiles files,
            Workspaces.Destination results,
            long patienceMillis,
            Resources resources,
            Consumer<AttemptEvent> events) {
        resources.add(connector.bePatient(patienceMillis));
        JobNetwork network =
                allocation.overlay().isEmpty() ? new NoNetwork() : NetworkChooser.earlierOverlay(allocation.overlay());
        Layout layout = allocation.layout();
        Connected connected = new Connected(
                allocation.attempt(),
                network,
                join(allocation.attempt(), network, patienceMillis, resources, events),
                layout,
                Survival.of(allocation.work(), patienceMillis),
                resources.add(new AttemptFiles(scheduler, job, workspaces, allocation.attempt(), results)));
        // What workers have made is to be set aside, even if none calls again.
        connected.files().served();
        StagedWorkers staged = resources.add(reach(job, allocation.attempt(), connected, layout, files, results));
        return Prepared.owning(connected, layout, staged);
    }

    /** The workers of {@code layout}, which have those files from an earlier agent. */
    StagedWorkers reach(
            JobContext job,
            Attempt attempt,
            Connected connected,
            Layout layout,
            KeptFiles files,
            Workspaces.Destination results) {
        StagedWorkers staged = new StagedWorkers(
                job.source(),
                JobBundles.NONE,
                workspaces.reopen(
                        attempt,
                        files.ticket(),
                        files.hostfile(),
                        files.originals(),
                        Objects.requireNonNullElse(files.sharedStart(), ""),
                        results),
                connected.files(),
                null,
                files.software(),
                files.images(),
                new ShownFiles(),
                new StagingProgress(scheduler, job.output(), layout.workers().size()));
        staged.order(
                connector,
                attempt,
                connected.layout().hostsOf(files.workers().isEmpty() ? layout.workers() : files.workers()),
                files.orders().stream().map(JobProtocol.Order::resuming).toList());
        return staged;
    }

    Layout layOut(Submission submission, JobNetwork network, List<Host> hosts, boolean overlay) {
        return submission.layOut(roster.all(), hosts, network.interfaces(), overlay);
    }

    ConfinedRoot confine(Submission script, Permissions given) {
        JobSoftware software = bundler.softwareOf(script, true, given);
        return new ConfinedRoot(
                roots, script.request().root(), script.request().user(), given, software, (key, until, onFailure) -> {
                    ShownFiles shown = connector.shownOf(software.trees());
                    return new Roots.Served(
                            connector.offerSoftware(key, software.trees(), shown, until), shown.version());
                });
    }

    JobBundles pack(JobContext job, List<Host> hosts, AttemptFiles files) throws IOException {
        JobBundles bundles = bundler.pack(job.submission(), hosts, files::rights);
        bundles.software().ifPresent(software -> job.output().detail("software: " + software.describe()));
        return bundles;
    }

    /** Publishes the files of {@code source}, and sends the orders. They are {@code owner}'s, whose directory they are mounted for. */
    StagedWorkers stage(
            JobContext owner,
            JobSource source,
            Attempt attempt,
            Connected connected,
            Layout layout,
            JobBundles bundles,
            Workspaces.Destination results)
            throws IOException {
        String hostfile = source.submission().hostfile(layout);
        JobSpec.Files wishes = owner.spec().files();
        Workspace workspace = workspaces.open(attempt, wishes.isSharedDirectory(), bundles.byName(), hostfile, results);
        OwnPaths.Workspace mounted = null;
        if (layout.workerHosts().stream().anyMatch(host -> source.submission().showsFiles(host.runner()))) {
            JobRights rights = connected.files().rights();
            if (wishes.isSharedDirectory())
                rights.add(
                        List.of(new Permission(Permission.Kind.LIVE, RawPaths.text(workspace.localDirectory()))),
                        Map.of());
            mounted = MountPlaces.of(wishes.sharing(), workspace.localDirectory(), rights.permissions());
        }
        workspace.warnings().forEach(owner.output()::warnOnce);
        StagedWorkers staged = new StagedWorkers(
                source,
                bundles,
                workspace,
                connected.files(),
                mounted,
                bundles.software().map(JobSoftware::trees).orElse(null),
                bundles.software().map(JobSoftware::images).orElse(List.of()),
                bundles.software()
                        .filter(software -> software.image() == null)
                        .map(software -> connector.shownOf(software.trees()))
                        .orElseGet(ShownFiles::new),
                new StagingProgress(scheduler, owner.output(), layout.workers().size()));
        // Only a job's own hostfile is shown afterwards.
        if (!attempt.equals(connected.attempt())) staged.afterClosing(() -> workspaces.forget(workspace.hostfile()));
        List<Host> hosts = connected.layout().hostsOf(layout.workers());
        staged.order(connector, attempt, hosts, staged.ordersFor(attempt, connected, hosts));
        return staged;
    }

    private static void describe(JobNetwork network, Layout layout, JobOutput output) {
        if (!network.interfaces().isEmpty()) output.detail("network: " + network.describe());
        layout.fabric().ifPresent(fabric -> output.detail("fabric: " + fabric + ", which all the job's nodes are on"));
        layout.fallbackNotice().ifPresent(output::informOnce);
    }
}
