package potluck.coordinator.slots;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import potluck.coordinator.plan.ArrayInputs;
import potluck.coordinator.plan.Bundler;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobBundles;
import potluck.coordinator.plan.JobFiles;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.plan.Surprises;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Demand;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.Reservations;
import potluck.core.reservation.Timing;
import potluck.core.reservation.WaitReason;
import potluck.core.workspace.Permission;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mpi.Installation;
import potluck.mpi.PmiLaunch;
import potluck.node.jobnet.JobNetwork;
import potluck.node.jobnet.NetworkChooser;
import potluck.node.reservation.ReservationLoop;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.protocol.spec.JobSpec;
import potluck.share.serving.JobRights;

/** Shows what a job would do if the pool were idle. It reserves nothing and starts nothing. */
final class DryRun {
    private static final int MAX_FILES_SHOWN = 20;
    private static final int MAX_STEPS = 100_000;
    private static final Map<String, Set<Permission.Kind>> SHOWN = new TreeMap<>(Map.of(
            "may list and write in", Set.of(Permission.Kind.DIRECTORY),
            "may read", Set.of(Permission.Kind.INPUT, Permission.Kind.READ),
            "may read and change", Set.of(Permission.Kind.NAMED, Permission.Kind.WRITE)));

    private record Delivery(NodeId to, Event event) {}

    private final Roster roster;
    private final NetworkChooser networks;
    private final Bundler bundler;
    private final Submission submission;
    private final Supplier<JobRights> rights;

    DryRun(Roster roster, NetworkChooser networks, Bundler bundler, Submission submission, Supplier<JobRights> rights) {
        this.rights = rights;
        this.roster = roster;
        this.networks = networks;
        this.bundler = bundler;
        this.submission = submission;
    }

    String report(Eligibility eligibility, Consumer<String> warn) {
        List<NodeInfo> pool = roster.all();
        List<Host> hosts = eligibility.place(Host.of(roster, place(pool, eligibility.demand())));
        if (hosts.isEmpty())
            throw Failure.tryAgain("cannot place the job", "the pool changed meanwhile", "try again")
                    .exception();
        Installation mpi = submission.inspection().mpi();
        JobNetwork network = networks.networkFor(
                Layout.machines(pool.get(0), hosts),
                submission.needsNetwork(),
                submission.request().spec().nodes().network());
        if (!network.obstacles().isEmpty())
            throw network.obstacles().get(0).failure().exception();
        Layout layout = submission.layOut(
                pool, hosts, network.interfaces(), !network.overlay().isEmpty());
        Surprises.of(submission, layout).forEach(warn);

        List<String> lines = new ArrayList<>(List.of(
                "placement: " + layout.describe(),
                "mpi: " + (mpi == null ? "none" : mpi.describe()),
                "network: " + layout.fabric().orElse(network.describe()),
                "hostfile:"));
        submission.hostfile(layout).lines().forEach(line -> lines.add("  " + line));
        lines.add("files:");
        lines.addAll(files(hosts));
        if (submission.request().role() != JobRequest.Role.PROGRAMS)
            lines.add("script: "
                    + Text.shellWords(submission.request().spec().task().command()));
        else lines.addAll(launch(layout));
        return lines.stream().map(line -> Text.printable(line) + "\n").collect(Collectors.joining());
    }

    private List<String> launch(Layout layout) {
        List<String> lines = new ArrayList<>();
        lines.add("launcher: "
                + submission
                        .launcher()
                        .map(launcher -> submission.servesPmi(layout)
                                ? PmiLaunch.DESCRIPTION
                                : Text.shellWords(launcher.command(layout.launch(), "HOSTFILE", "STUB")))
                        .orElse("none; each node starts its own ranks"));
        JobSpec spec = submission.request().spec();
        if (spec.task().parts().isEmpty())
            lines.add("each rank: " + Text.shellWords(spec.task().command()));
        spec.task()
                .parts()
                .forEach(part -> lines.add(Text.count(part.ranks(), "rank") + ": " + Text.shellWords(part.command())));
        return lines;
    }

    private List<String> files(List<Host> hosts) {
        List<String> lines = new ArrayList<>();
        try (ArrayInputs unused = submission.arrayInputs();
                JobBundles bundles = bundler.pack(submission, hosts, rights)) {
            bundles.byName().forEach((name, bundle) -> {
                lines.add(
                        "  " + name + ": " + Text.count(bundle.fileCount(), "file") + ", " + Text.size(bundle.bytes()));
                if (!name.equals(JobFiles.RUNTIME))
                    bundle.paths().stream().limit(MAX_FILES_SHOWN).forEach(path -> lines.add("    " + path));
                if (!name.equals(JobFiles.RUNTIME) && bundle.paths().size() > MAX_FILES_SHOWN) lines.add("    ...");
            });
            if (submission.request().spec().files().isLive())
                lines.add(
                        "  live: " + RawPaths.text(submission.request().origin().directory()));
            if (submission.workersAmong(roster.self(), hosts).stream()
                    .anyMatch(host -> submission.showsFiles(host.runner())))
                SHOWN.forEach((label, kinds) -> rights.get().permissions().pathsOf(kinds).stream()
                        .filter(path -> Files.exists(RawPaths.of(path)))
                        .limit(MAX_FILES_SHOWN)
                        .forEach(path -> lines.add("  " + label + ": " + path)));
            bundles.software()
                    .ifPresent(software -> lines.add("  software, fetched as it is used: " + software.describe()));
            if (lines.isEmpty()) lines.add("  none travel, since every rank is on this machine");
            bundles.stayBehind(submission).forEach(path -> lines.add("  does not travel: " + path));
        } catch (IOException e) {
            throw Causes.asFailure("cannot gather the job's files", e).exception();
        }
        return lines;
    }

    /** Runs the real reservation protocol among idle copies of the pool's nodes. */
    private List<Allotment> place(List<NodeInfo> pool, Demand demand) {
        NodeId self = pool.get(0).id();
        Map<NodeId, Reservations> machines = new HashMap<>();
        Queue<Delivery> queue = new ArrayDeque<>();
        for (NodeInfo node : pool) {
            machines.put(node.id(), new Reservations(ReservationLoop.peer(node, self, 0), Timing.DEFAULT));
            if (node.id().equals(self)) continue;
            queue.add(new Delivery(self, new Event.PeerUp(ReservationLoop.peer(node, self, 0))));
            queue.add(new Delivery(node.id(), new Event.PeerUp(ReservationLoop.peer(pool.get(0), node.id(), 0))));
        }
        queue.add(new Delivery(self, new Event.Submit(submission.request().id(), demand)));
        long now = 0;
        for (int step = 0; step < MAX_STEPS; step++) {
            if (queue.isEmpty()) now += Timing.DEFAULT.retransmitMillis();
            Delivery delivery = Objects.requireNonNullElse(queue.poll(), new Delivery(self, new Event.Tick()));
            for (Effect effect :
                    Objects.requireNonNull(machines.get(delivery.to())).step(delivery.event(), now)) {
                if (effect instanceof Effect.Send send)
                    queue.add(new Delivery(send.to(), new Event.Received(delivery.to(), send.message())));
                if (effect instanceof Effect.Start start) return start.allotments();
                if (effect instanceof Effect.Waiting waiting) throw wouldWait(waiting.reason());
                if (effect instanceof Effect.GaveUp gaveUp) throw wouldWait(gaveUp.reason());
            }
        }
        return List.of();
    }

    private static FailureException wouldWait(WaitReason reason) {
        return Failure.tryAgain(
                        "the job would wait",
                        "it " + reason.describe(),
                        "lower -n, or have another machine join the pool")
                .exception();
    }
}
