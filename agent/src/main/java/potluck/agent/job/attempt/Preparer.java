package potluck.agent.job.attempt;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.plan.Bundler;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.JobBundles;
import potluck.agent.job.plan.Layout;
import potluck.agent.job.plan.Submission;
import potluck.agent.job.plan.Surprises;
import potluck.agent.job.workspace.Workspace;
import potluck.agent.job.workspace.Workspaces;
import potluck.agent.jobnet.JobNetwork;
import potluck.agent.jobnet.NetworkChooser;
import potluck.agent.jobnet.OverlayEnd;
import potluck.agent.jobnet.Overlays;
import potluck.core.Text;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Obstacle;
import potluck.core.reservation.Attempt;
import potluck.mesh.membership.Roster;
import potluck.platform.Resources;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.RunOptions;

/** Gives an attempt its network and its workspace. */
public final class Preparer {
    /** All that the steps need. */
    record Prepared(
            JobNetwork network, @Nullable OverlayEnd overlay, Layout layout, JobBundles bundles, Workspace workspace) {}

    private static final int MAX_REFUSALS_TOLD = 5;

    private final Scheduler scheduler;
    private final Roster roster;
    private final NetworkChooser networks;
    private final Overlays overlays;
    private final Bundler bundler;
    private final Workspaces workspaces;

    public Preparer(
            Scheduler scheduler,
            Roster roster,
            NetworkChooser networks,
            Overlays overlays,
            Bundler bundler,
            Workspaces workspaces) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.networks = networks;
        this.overlays = overlays;
        this.bundler = bundler;
        this.workspaces = workspaces;
    }

    /** Blocks. Empty if some nodes cannot be on the network, which {@code events} then hears. */
    Optional<Prepared> prepare(
            JobContext job,
            Attempt attempt,
            List<Host> hosts,
            Workspaces.Destination results,
            Resources resources,
            Consumer<AttemptEvent> events)
            throws IOException {
        Submission submission = job.submission();
        CompletableFuture<JobBundles> packing = scheduler.call(() -> resources.add(bundler.pack(submission, hosts)));
        boolean mpi = submission.launcher().isPresent();
        JobNetwork network = networks.networkFor(Layout.machines(roster.self(), hosts), mpi, job.options().network);
        if (!network.obstacles().isEmpty()) {
            events.accept(new AttemptEvent.Obstructed(network.obstacles().stream()
                    .map(each -> new Obstacle(each.node().id(), each.node().name(), each.failure()))
                    .toList()));
            return Optional.empty();
        }
        OverlayEnd overlay = network.overlay().isEmpty()
                ? null
                : resources.add(overlays.join(
                        attempt, network.overlay(), failure -> events.accept(new AttemptEvent.PathClosed(failure))));
        Layout layout =
                Layout.of(roster.all(), hosts, network.interfaces(), overlay != null, job.options().launcherArguments);
        if (overlay != null && job.options().network == RunOptions.Network.AUTO)
            job.output().inform("network: " + network.describe() + "; the ranks reach only each other");
        else if (mpi || overlay != null) describe(network, layout, job.output());
        Surprises.of(submission, layout).forEach(job.output()::warnOnce);
        job.timeline().mark("network");

        JobBundles bundles = packing.join();
        bundles.software().ifPresent(software -> job.output().detail("software: " + software.describe()));
        String hostfile = submission.hostfile(layout);
        Workspace workspace = resources.add(
                job.options().isLive()
                        ? workspaces.openLive(
                                attempt,
                                bundles.byName(),
                                hostfile,
                                results,
                                submission.files().hidden(job.options()),
                                explainingRefusals(job.output()))
                        : workspaces.open(attempt, job.options().sharedDir, bundles.byName(), hostfile, results));
        job.timeline().mark("publish");
        workspace.warnings().forEach(job.output()::warn);
        return Optional.of(new Prepared(network, overlay, layout, bundles, workspace));
    }

    private static Consumer<String> explainingRefusals(JobOutput output) {
        Set<String> told = ConcurrentHashMap.newKeySet();
        return path -> {
            if (told.size() < MAX_REFUSALS_TOLD && told.add(path))
                output.warn("warning: a rank on another node was refused " + path
                        + ", since it is hidden; to let it have that, add --input " + Text.shellWord(path));
        };
    }

    private static void describe(JobNetwork network, Layout layout, JobOutput output) {
        if (!network.interfaces().isEmpty()) output.detail("network: " + network.describe());
        layout.fabric().ifPresent(fabric -> output.detail("fabric: " + fabric + ", which all the job's nodes are on"));
        layout.fallbackNotice().ifPresent(output::inform);
    }
}
