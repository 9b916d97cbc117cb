package potluck.agent.job;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.agent.job.plan.Host;
import potluck.agent.job.software.JobSoftware;
import potluck.agent.jobnet.NetworkChooser;
import potluck.agent.mpi.Inspection;
import potluck.agent.recruit.Recruiter;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Quantities;
import potluck.core.allocation.Candidates;
import potluck.core.allocation.RankMap;
import potluck.core.reservation.Demand;
import potluck.core.reservation.Limits;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.host.Machine;
import potluck.platform.settings.Spelling;
import potluck.protocol.local.RunOptions;

/** Which nodes a job may use, and why not the others. */
final class Eligibility implements Candidates {
    private final JobId job;
    private final RunOptions options;
    private final Inspection inspection;
    private final boolean wantsSoftware;
    private final Optional<String> arch;
    private final Roster roster;
    private final PolicyStore policy;
    private final NetworkChooser networks;

    // Nodes that failed this job, as they were then: one that restarts gets another chance.
    private final Map<NodeId, LeftOut> leftOut = new LinkedHashMap<>();

    // The nodes of the latest attempt, which may have left the pool since.
    private final Map<NodeId, NodeInfo> placed = new HashMap<>();

    private int otherMachines;

    private record LeftOut(NodeInfo node, Failure failure) {}

    Eligibility(
            Roster roster,
            PolicyStore policy,
            NetworkChooser networks,
            JobId job,
            RunOptions options,
            Inspection inspection,
            boolean wantsSoftware) {
        this.wantsSoftware = wantsSoftware;
        this.roster = roster;
        this.policy = policy;
        this.networks = networks;
        this.job = job;
        this.options = options;
        this.inspection = inspection;
        this.arch = inspection.arch();
    }

    /** Refuses a job that the policy will never let run. */
    void checkPolicy() {
        Limits limits = policy.current().limits();
        int ranks = options.ranks == null
                ? (int) candidates().stream().filter(node -> capacity(node) > 0).count()
                : options.ranks.min();
        String ask = ", or ask the pool's owner to change `potluck policy`";
        if (limits.maxRanks() > 0 && ranks > limits.maxRanks()) {
            throw refusal(
                    "it has " + ranks + " ranks, and the most for one job is " + limits.maxRanks(), "lower -n" + ask);
        }
        int slots = ranks * options.slotsPerRank();
        if (limits.maxSlotsPerSubmitter() > 0 && slots > limits.maxSlotsPerSubmitter()) {
            throw refusal(
                    "it needs " + slots + " slots, and the most for one submitter is " + limits.maxSlotsPerSubmitter(),
                    "lower -n" + ask);
        }
        if (limits.maxRunMillis() > 0 && options.time != null && options.time.toMillis() > limits.maxRunMillis()) {
            throw refusal(
                    "it asks for " + Quantities.format(options.time) + ", and the longest run is "
                            + Quantities.format(Duration.ofMillis(limits.maxRunMillis())),
                    "lower --time" + ask);
        }
    }

    private static FailureException refusal(String cause, String remedy) {
        return Failure.cannot("the pool's policy does not allow this job", cause, remedy)
                .exception();
    }

    /** Names in the options that no node has now. Such a node may yet join, so this is no error. */
    List<String> unknownNames() {
        List<String> names = roster.all().stream().map(NodeInfo::name).toList();
        return Stream.concat(options.on.stream(), options.exclude.stream())
                .filter(name -> !names.contains(name))
                .map(name -> "no node is named " + name + " now; the nearest is " + Spelling.nearest(name, names))
                .toList();
    }

    NodeId self() {
        return roster.self().id();
    }

    /** Notes where an attempt is to run. */
    RankMap place(List<Host> hosts) {
        NodeInfo self = roster.self();
        placed.clear();
        otherMachines = networks.otherMachines();
        hosts.forEach(
                host -> host.parts().forEach(part -> placed.put(part.node().id(), part.node())));
        return new RankMap(
                self.id(),
                self.name(),
                hosts.stream().map(host -> host.inRankMap(self)).toList());
    }

    @Override
    public void leaveOut(NodeId node, Failure failure) {
        Optional.ofNullable(placed.get(node))
                .or(() -> roster.find(node))
                .ifPresent(known -> leftOut.put(node, new LeftOut(known, failure)));
    }

    private boolean isChosen(NodeInfo node) {
        return (options.on.isEmpty() || options.on.contains(node.name()))
                && !options.exclude.contains(node.name())
                && node.tags().containsAll(options.tags)
                && Recruiter.mayServe(node, job);
    }

    private Optional<Failure> failureOf(NodeInfo node) {
        return leftOut.values().stream()
                .filter(failed -> failed.node().sharesMachineWith(node))
                .filter(failed ->
                        !failed.node().id().equals(node.id()) || failed.node().incarnation() == node.incarnation())
                .map(LeftOut::failure)
                .findFirst();
    }

    /** A node that was lost may come back, so it is avoided only while the others suffice. */
    private List<NodeInfo> neverLost(List<NodeInfo> nodes) {
        return nodes.stream().filter(node -> failureOf(node).isEmpty()).toList();
    }

    /** Why a node that the user allows cannot run the program. */
    Optional<String> unfitness(NodeInfo node) {
        NodeInfo self = roster.self();
        Optional<Failure> lasting = failureOf(node).filter(failure -> failure.status() != ExitStatus.TRY_AGAIN);
        if (lasting.isPresent()) return lasting.map(Failure::problem);
        if (node.sharesMachineWith(self)) return Optional.empty();
        Machine machine = node.machine();
        if (arch.isPresent() && !machine.canRun(arch.get())) {
            return Optional.of(node.name() + " is " + machine.arch()
                    + (machine.arch().equals("x86_64") && arch.get().equals("i686") ? " with no 32-bit support" : "")
                    + ", and the program is for " + arch.get());
        }
        Optional<String> daemonArch = inspection.daemonArch();
        if (daemonArch.isPresent() && !machine.canRun(daemonArch.get())) {
            return Optional.of(
                    node.name() + " is " + machine.arch() + ", and the MPI's launcher is for " + daemonArch.get());
        }
        Optional<Failure> noMount = node.mountProblem().filter(any -> options.isLive());
        if (noMount.isPresent())
            return Optional.of(node.name() + " cannot mount a live directory, since "
                    + noMount.get().cause());
        boolean hasOurs = wantsSoftware && JobSoftware.obstacle(self, node).isEmpty();
        if (inspection.mpi4py() != null && !hasOurs && !machine.hasLibcOf(self.machine())) {
            return Optional.of(node.name() + " has an older C library (" + machine.glibc()
                    + ") than this MPI needs, which its own Python cannot replace");
        }
        return Optional.empty();
    }

    private List<NodeInfo> candidates() {
        return roster.all().stream()
                .filter(node -> isChosen(node) && unfitness(node).isEmpty())
                .toList();
    }

    /** For {@code why}: the nodes that are passed over although the user allows them. */
    List<String> skipped() {
        return roster.all().stream()
                .filter(node -> isChosen(node) && node.slots() > 0)
                .flatMap(node -> unfitness(node).stream())
                .distinct()
                .toList();
    }

    private int capacity(NodeInfo node) {
        int ranks = node.isReady() ? node.slots() / options.slotsPerRank() : 0;
        return options.ranksPerNode > 0 ? Math.min(ranks, options.ranksPerNode) : ranks;
    }

    private boolean suffice(List<NodeInfo> nodes) {
        return nodes.stream().mapToLong(this::capacity).sum() >= (options.ranks == null ? 1 : options.ranks.min());
    }

    /** How many of the job's ranks have no room on the nodes that {@code counts} accepts. */
    long ranksLacking(Predicate<NodeInfo> counts) {
        return Objects.requireNonNull(options.ranks).min()
                - candidates().stream().filter(counts).mapToLong(this::capacity).sum();
    }

    @Override
    public boolean othersCanServe() {
        return suffice(neverLost(candidates()));
    }

    @Override
    public int machinesOutOfReach() {
        return networks.hearsNobody() ? otherMachines : 0;
    }

    @Override
    public Demand demand() {
        NodeInfo self = roster.self();
        List<NodeInfo> all = candidates();
        List<NodeInfo> candidates = suffice(neverLost(all)) ? neverLost(all) : all;
        List<NodeInfo> trusted = candidates.stream()
                .filter(node -> inspection.mpi() == null || !networks.isSuspect(node) || node.sharesMachineWith(self))
                .toList();
        List<NodeInfo> eligible = !options.eachNode && suffice(trusted) ? trusted : candidates;
        // On a lab's machine the slots belong to the system's agent, beside this one.
        NodeId near = eligible.stream()
                .filter(node -> node.sharesMachineWith(self) && capacity(node) > 0)
                .map(NodeInfo::id)
                .findFirst()
                .orElse(null);
        RunOptions.Ranks ranks = Objects.requireNonNullElse(options.ranks, new RunOptions.Ranks(1, 1));
        return new Demand(
                ranks.min(),
                ranks.max(),
                options.ranksPerNode,
                options.slotsPerRank(),
                options.eachNode,
                options.anywhere ? null : near,
                near,
                eligible.stream().map(NodeInfo::id).collect(Collectors.toSet()),
                Stream.concat(fabrics(eligible).stream(), networks.nearestFirst(eligible).stream())
                        .toList(),
                options.wait == null ? -1 : options.wait.toMillis(),
                0,
                0,
                false,
                0);
    }

    private static List<Set<NodeId>> fabrics(List<NodeInfo> nodes) {
        Map<String, Set<NodeId>> members = new TreeMap<>();
        nodes.forEach(node -> node.fabrics()
                .forEach(fabric ->
                        members.computeIfAbsent(fabric, key -> new HashSet<>()).add(node.id())));
        return List.copyOf(members.values());
    }
}
