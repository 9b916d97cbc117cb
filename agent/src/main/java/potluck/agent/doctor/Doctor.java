package potluck.agent.doctor;

import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mpi.Installation;
import potluck.node.jobnet.NetworkPlanner;
import potluck.node.jobnet.Overlays;
import potluck.node.jobnet.Probes;
import potluck.node.jobnet.Survey;
import potluck.node.process.Sandbox;
import potluck.platform.host.Nic;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Bandwidth;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.Finding;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.Request;
import potluck.protocol.local.ShareReach;
import potluck.share.Share;

/** Examines the pool from this node, and does this node's part when another examines it. */
public final class Doctor {
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(4);
    private static final Duration FOR_A_NEW_CIRCUIT = Duration.ofMillis(60);
    private static final Messenger.Question<Messenger.Nothing, SelfReport> REPORT =
            new Messenger.Question<>("doctor-report", Messenger.Nothing.class, SelfReport.class);
    private static final Messenger.Question<Messenger.Nothing, Double> COMPUTE =
            new Messenger.Question<>("doctor-compute", Messenger.Nothing.class, Double.class);

    /** What other parts of the agent can tell of the pool. All of it may block. */
    public interface PoolFacts {
        List<NodeSummary> nodes();

        /** The names of members that this node has no way to. */
        List<String> outOfReach();

        /** Present if this node is alone in a pool that has other members. */
        Optional<Failure> isolation();

        boolean isOwner();

        List<ShareReach> shareReach();
    }

    private final Scheduler scheduler;
    private final Roster roster;
    private final Messenger messenger;
    private final Probes probes;
    private final Share.Settings share;
    private final PoolFacts pool;
    private volatile @Nullable DoctorReport latest;

    public Doctor(
            Scheduler scheduler,
            Roster roster,
            Messenger messenger,
            Probes probes,
            @Nullable Sandbox sandbox,
            Share.Settings share,
            PoolFacts pool,
            Supplier<Overlays.Dropped> dropped) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.messenger = messenger;
        this.probes = probes;
        this.share = share;
        this.pool = pool;
        messenger.answer(REPORT, (from, nothing) -> {
            NodeInfo self = roster.self();
            return SelfReport.ofThisMachine(sandbox, share.cacheDir(), self.rankNics(), self.rdma(), dropped.get());
        });
        messenger.answer(COMPUTE, (from, nothing) -> Workload.megaflops(scheduler));
    }

    /** The last report, with the last rates and speeds that any run has measured, and their findings. */
    public Optional<DoctorReport> latest() {
        return Optional.ofNullable(latest);
    }

    /** Blocks. Runs take turns, since each would spoil the other's measurements. */
    public synchronized DoctorReport examine(Request.Examine request) {
        NodeInfo self = roster.self();
        List<NodeInfo> all = roster.members().stream()
                .sorted(Comparator.comparing(NodeInfo::name))
                .toList();
        Map<NodeId, SelfReport> reports = messenger.askAll(
                all, REPORT, new Messenger.Nothing(), ANSWER_TIMEOUT.plus(FOR_A_NEW_CIRCUIT.multipliedBy(all.size())));
        List<NodeInfo> nodes =
                all.stream().filter(node -> reports.containsKey(node.id())).toList();

        List<Finding> findings = new ArrayList<>();
        findings.add(MachineChecks.mpi(self.name(), Installation.onPath(request.searchPath())));
        findings.addAll(pool.isolation()
                .map(failure -> List.of(PoolChecks.alone(self.name(), pool.isOwner(), failure)))
                .orElseGet(() -> PoolChecks.answers(all, reports.keySet())));
        findings.addAll(PoolChecks.versions(self, all, roster.otherVersions()));
        findings.addAll(checkMachines(nodes, reports));

        List<NodeInfo> machines = oneOfEachMachine(nodes);
        PathChecks paths = PathChecks.of(new Survey(machines, probes.test(Survey.pairsOf(machines))));
        List<TestedMachine> testedMachines = testedMachines(paths.sound());
        findings.addAll(paths.findings());
        findings.addAll(RouteChecks.paths(self.name(), pool.nodes(), pool.outOfReach()));
        findings.addAll(RouteChecks.nat(machines));
        findings.addAll(RouteChecks.overlay(
                nodes,
                reports,
                paths.sound().nodes().size() < machines.size() || nodes.stream().anyMatch(NodeInfo::isolatesGuests)));
        findings.addAll(RouteChecks.wsl(machines, reports));
        findings.addAll(LinkChecks.packetSizes(testedMachines));
        if (!testedMachines.isEmpty()
                && findings.stream().noneMatch(each -> each.check().equals(Check.PACKET_SIZE.label())))
            findings.add(Check.PACKET_SIZE.ok("full-size packets pass between " + testedMachines.size() + " machines"));
        findings.addAll(LinkChecks.linkRates(testedMachines, machines));
        findings.addAll(checkShare(self, nodes, paths.sound().nodes()));

        Bandwidth matrix = request.bandwidth() ? measureBandwidth(testedMachines, findings) : null;
        if (request.speed()) findings.addAll(SpeedTrial.run(scheduler, nodes, this::megaflops));

        DoctorReport report = new DoctorReport(Check.inOrder(findings), matrix, scheduler.wallMillis());
        if (!request.bandwidth()) findings.addAll(earlier(Check.BANDWIDTH));
        if (!request.speed()) findings.addAll(earlier(Check.SPEED));
        latest = new DoctorReport(
                Check.inOrder(findings),
                matrix != null ? matrix : latest().map(DoctorReport::bandwidth).orElse(null),
                report.at());
        return report;
    }

    private List<Finding> earlier(Check check) {
        return latest().stream()
                .flatMap(report -> report.findings().stream())
                .filter(finding -> finding.check().equals(check.label()))
                .toList();
    }

    private static List<Finding> checkMachines(List<NodeInfo> nodes, Map<NodeId, SelfReport> reports) {
        Map<String, SelfReport> byName = new LinkedHashMap<>();
        nodes.forEach(node -> byName.put(node.name(), Objects.requireNonNull(reports.get(node.id()))));
        List<String> unconfined = nodes.stream()
                .filter(node -> !node.sandbox() && node.slots() > 0)
                .map(NodeInfo::name)
                .toList();
        return Stream.of(MachineChecks.all(byName, unconfined), MachineChecks.fuse(nodes), MachineChecks.gpus(nodes))
                .flatMap(List::stream)
                .toList();
    }

    private static List<NodeInfo> oneOfEachMachine(List<NodeInfo> nodes) {
        Map<String, NodeInfo> machines = new LinkedHashMap<>();
        for (NodeInfo node : nodes)
            machines.merge(
                    node.machine().key(),
                    node,
                    (first, next) -> first.rankNics().isEmpty() ? next : first);
        return List.copyOf(machines.values());
    }

    /** The interfaces that a job on all these machines would use. */
    private List<TestedMachine> testedMachines(Survey sound) {
        if (sound.nodes().size() < 2) return List.of();
        Map<NodeId, Nic> planned =
                new NetworkPlanner(scheduler, probes).plan(sound.nodes()).nics();
        return sound.nodes().stream()
                .map(node -> new TestedMachine(
                        node, planned.getOrDefault(node.id(), sound.usable(node).get(0))))
                .toList();
    }

    private List<Finding> checkShare(NodeInfo self, List<NodeInfo> nodes, List<NodeInfo> soundMachines) {
        if (share.shareDir() == null && !Files.isDirectory(share.exportDir()))
            return List.of(Check.SHARE.ok(self.name() + " has no share, so its jobs' files are sent over the network"));
        // A machine that is cut off cannot read a share either, and is blamed already.
        Set<String> sound = nodes.stream()
                .filter(node -> soundMachines.stream().anyMatch(node::sharesMachineWith))
                .map(NodeInfo::name)
                .collect(Collectors.toSet());
        if (!sound.contains(self.name())) return List.of();
        try {
            return PoolChecks.share(
                    self.name(),
                    pool.shareReach().stream()
                            .filter(each -> sound.contains(each.node()))
                            .toList());
        } catch (FailureException e) {
            return List.of(Check.SHARE.error(self.name(), e.failure()));
        }
    }

    private @Nullable Bandwidth measureBandwidth(List<TestedMachine> testedMachines, List<Finding> findings) {
        if (testedMachines.isEmpty()) {
            findings.add(Check.BANDWIDTH.warning(
                    List.of(),
                    "nothing was measured, since no two machines reach each other",
                    "mend any errors above, or have another machine join the pool"));
            return null;
        }
        BandwidthTrial.Result result = BandwidthTrial.run(
                testedMachines,
                (sender, receiver, time) -> probes.megabits(
                        sender.node().id(),
                        sender.nic().address(),
                        receiver.node().id(),
                        time));
        findings.addAll(result.findings());
        return result.matrix();
    }

    private double megaflops(NodeInfo node) {
        return messenger
                .ask(node.id(), COMPUTE, new Messenger.Nothing(), ANSWER_TIMEOUT)
                .orElse(0.0);
    }
}
