package potluck.coordinator.slots;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.ProgramNeeds;
import potluck.coordinator.software.JobSoftware;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Quantities;
import potluck.core.Text;
import potluck.core.allocation.Candidates;
import potluck.core.allocation.RankMap;
import potluck.core.array.ArrayJob;
import potluck.core.reservation.Demand;
import potluck.core.reservation.Limits;
import potluck.core.reservation.ResourceVector;
import potluck.dialect.HostLists;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mpi.Mixability;
import potluck.node.jobnet.NetworkChooser;
import potluck.platform.host.Machine;
import potluck.platform.host.Nvidia;
import potluck.platform.settings.Spelling;
import potluck.protocol.spec.JobSpec;
import potluck.recruit.Recruiter;

/** Which nodes a job may use, and why not the others. The lanes of an array share one. */
public final class Eligibility implements Candidates {

    private static final int MOST_NAMED = 3;

    private final JobId job;
    private final JobSpec spec;
    private final SlotShape shape;
    private final ProgramNeeds needs;
    private final Roster roster;
    private final PolicyStore policy;
    private final NetworkChooser networks;
    // Whether the job may have no node at all for now.
    private final BooleanSupplier mustWait;
    // On a deputy, the node whose job this is.
    private final Optional<NodeId> principal;

    // Nodes that failed this job, as they were then: one that restarts gets another chance.
    private final Map<NodeId, LeftOut> leftOut = new ConcurrentHashMap<>();

    // The nodes of its attempts, which may have left the pool since.
    private final Map<NodeId, NodeInfo> placed = new ConcurrentHashMap<>();
    private volatile int otherMachines;
    private volatile boolean waitsForEver;

    private record LeftOut(NodeInfo node, Failure failure) {}

    Eligibility(
            Roster roster,
            PolicyStore policy,
            NetworkChooser networks,
            JobId job,
            JobSpec spec,
            ProgramNeeds needs,
            BooleanSupplier mustWait) {
        this.mustWait = mustWait;
        principal = roster.self().principal();
        shape = SlotShape.of(spec);

        this.roster = roster;
        this.policy = policy;
        this.networks = networks;
        this.job = job;
        this.spec = spec;
        this.needs = needs;
    }

    /** Refuses a job that the policy will never let run. */
    void checkPolicy() {
        Limits limits = policy.current().limits();
        int ranks = spec.size().ranks() == null
                ? (int) candidates().stream().filter(node -> capacity(node) > 0).count()
                : spec.size().ranks().min();
        String ask = ", or ask the pool's owner to change `potluck policy`";
        if (limits.maxRanks() > 0 && ranks > limits.maxRanks()) {
            throw refusal(
                    "it has " + ranks + " ranks, and the most for one job is " + limits.maxRanks(), "lower -n" + ask);
        }
        int slots = spec.size().ranks() == null
                ? ranks * spec.size().slotsPerRank()
                : shapeAmong(candidates()).minUnits() * shape.slotsPerUnit();
        if (limits.maxSlotsPerSubmitter() > 0 && slots > limits.maxSlotsPerSubmitter()) {
            throw refusal(
                    "it needs " + slots + " slots, and the most for one submitter is " + limits.maxSlotsPerSubmitter(),
                    "lower -n" + ask);
        }
        if (limits.maxGpus() > 0) {
            long gpus = (long)
                            (spec.size().ranks() == null
                                    ? ranks
                                    : shapeAmong(candidates()).maxUnits())
                    * (perUnit().gpus() + (long) perNode().gpus());
            if (gpus > limits.maxGpus())
                throw refusal(
                        "it may take " + gpus + " GPUs, and the most for one job is " + limits.maxGpus(),
                        "ask for fewer, or for fewer nodes" + ask);
        }
        if (limits.maxRunMillis() > 0
                && spec.times().limit() != null
                && spec.times().limit().toMillis() > limits.maxRunMillis()) {
            throw refusal(
                    "it asks for " + Quantities.format(spec.times().limit()) + ", and the longest run is "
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
        return Stream.concat(spec.nodes().on().stream(), spec.nodes().exclude().stream())
                .filter(name -> !names.contains(name))
                .map(name -> "no node is named " + name + " now; the nearest is " + Spelling.nearest(name, names))
                .toList();
    }

    /** What is worth knowing before the job waits. Nobody watches a detached job do that. */
    List<String> remarks(JobRequest request) {
        List<String> remarks = new ArrayList<>(unknownNames());
        if (patienceMillis() < spec.times().patienceMillis())
            remarks.add("the pool's policy lets the job wait only "
                    + Quantities.format(Duration.ofMillis(patienceMillis())) + " for a node that is out of reach");
        String others = perUnit().atLeast(perNode()).otherKinds();
        if ((spec.task().script() != null || spec.start().detach())
                && spec.recruits() == null
                && !suffice(candidates()))
            remarks.add("the pool has no room for "
                    + (spec.size().nodes() > 0
                            ? Text.count(shape.slotsPerUnit(), "slot") + " on each of "
                                    + Text.count(shape.minUnits(), "node")
                            : Text.count((long) shape.minUnits() * shape.slotsPerUnit(), "slot")
                                    + (spec.size().slotsPerRank() > 1
                                            ? ", " + spec.size().slotsPerRank() + " on a node at a time"
                                            : ""))
                    + (others.isEmpty() ? "" : " with the " + others + " that the job asks for")
                    + ", so the job waits for more machines; see `potluck nodes`");
        return remarks;
    }

    /** {@code --wait} is for an array's first task, and the others wait as long as it takes. */
    public void waitForEver() {
        waitsForEver = true;
    }

    ProgramNeeds needs() {
        return needs;
    }

    long maxRunMillis() {
        return policy.current().limits().maxRunMillis();
    }

    NodeId self() {
        return roster.self().id();
    }

    /** Notes where an attempt is to run. {@code reserved} counts units as ranks, and the result has the real ones. */
    List<Host> place(List<Host> reserved) {
        otherMachines = networks.otherMachines();
        Stream<Host> hosts = reserved.stream();
        // A script may count on Slurm's order of nodes.
        if (spec.task().startsSteps())
            hosts = hosts.sorted(Comparator.comparing(host -> host.runner().name(), HostLists.ORDER));
        List<Host.Part> parts = hosts.flatMap(host -> host.parts().stream()).toList();
        parts.forEach(part -> placed.put(part.node().id(), part.node()));
        boolean hasFewer = spec.size().ranks() != null
                && parts.stream().mapToInt(Host.Part::ranks).sum()
                        < spec.size().ranks().min();
        return Host.group(
                roster.self(),
                hasFewer && !parts.isEmpty()
                        ? SlotShape.spread(
                                parts,
                                Objects.requireNonNull(spec.size().ranks()).min())
                        : parts);
    }

    RankMap rankMap(List<Host> hosts) {
        return Host.rankMap(roster.self(), hosts, spec.isSandboxed());
    }

    Set<NodeId> workersAmong(List<Host> hosts) {
        return Host.workers(roster.self(), hosts, spec.isSandboxed()).stream()
                .map(host -> host.runner().id())
                .collect(Collectors.toSet());
    }

    @Override
    public void leaveOut(NodeId node, Failure failure) {
        Optional.ofNullable(placed.get(node))
                .or(() -> roster.find(node))
                .ifPresent(known -> leftOut.put(node, new LeftOut(known, failure)));
    }

    String nameOf(NodeId node) {
        return roster.nameOf(node);
    }

    private boolean isChosen(NodeInfo node) {
        return spec.nodes().allows(node.name(), node.tags())
                && Recruiter.mayServe(node, job)
                && (!spec.isHelper() || isOfOtherKind(node));
    }

    private boolean isOfOtherKind(NodeInfo node) {
        return spec.otherKind()
                .filter(other -> other.isFor(node.machine().arch()))
                .isPresent();
    }

    /** Whether the job could run once the pool is idle, and wants no more nodes than it may have. */
    boolean hasRoom() {
        return !spec.size().isEachNode() && suffice(candidates());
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
        if (isMachineThatLeaves(node)) return Optional.of(node.name() + " has handed the job over, and may go off");
        if (!node.takesJobsOf(principal.orElse(self.id()), policy.current()))
            return Optional.of(node.name() + " takes only the jobs of the pool's owner and staff");
        Optional<String> noGpu = spec.size().wantsGpus() ? whyNotItsGpus(node) : Optional.empty();
        if (noGpu.isPresent() || node.sharesMachineWith(self)) return noGpu;
        Optional<String> noImage = JobSoftware.whyWithoutImage(spec, self, node);
        if (noImage.isPresent() || isOfOtherKind(node)) return noImage;
        Machine machine = node.machine();
        Optional<String> arch = Optional.ofNullable(needs.arch());
        if (arch.isPresent() && !machine.canRun(arch.get())) {
            return Optional.of(node.name() + " is " + machine.arch()
                    + (machine.arch().equals("x86_64") && arch.get().equals("i686") ? " with no 32-bit support" : "")
                    + ", and the program is for " + arch.get()
                    + (Mixability.partnerOf(arch.get()).equals(Optional.of(machine.arch()))
                            ? "; it can take part if you run the source file, with --image and an offer for both"
                            : ""));
        }
        Optional<String> daemonArch = Optional.ofNullable(needs.daemonArch());
        if (daemonArch.isPresent() && !machine.canRun(daemonArch.get())) {
            return Optional.of(
                    node.name() + " is " + machine.arch() + ", and the MPI's launcher is for " + daemonArch.get());
        }
        Optional<Failure> noMount =
                node.mountProblem().filter(any -> spec.files().isLive());
        if (noMount.isPresent())
            return Optional.of(node.name() + " cannot mount a live directory, since "
                    + noMount.get().cause());
        Optional<String> unasked = whyItWouldDiffer(node);
        if (unasked.isPresent()) return unasked;
        boolean hasOurs =
                needs.wantsSoftware() && JobSoftware.obstacle(spec, self, node).isEmpty();
        if (needs.usesMpi4py() && !hasOurs && !machine.hasLibcOf(self.machine())) {
            return Optional.of(node.name() + " has an older C library (" + machine.glibc()
                    + ") than this MPI needs, which its own Python cannot replace");
        }
        return Optional.empty();
    }

    /**
     * A program that misses a file there, or has another interpreter, may go on to another result. Whoever recruits has asked for
     * nodes that bring their own system.
     */
    private Optional<String> whyItWouldDiffer(NodeInfo node) {
        if (node.isRecruit()) return Optional.empty();
        if (spec.files().sharing() == JobSpec.Sharing.WORKSPACE
                && node.workspaceObstacle().isPresent())
            return Optional.of(node.name() + " cannot show this machine's files, since "
                    + node.workspaceObstacle().get()
                    + "; with --copy it takes part, and gets only what the command and --input name");
        if (needs.arch() == null
                && needs.wantsSoftware()
                && !spec.files().isCopies()
                && !node.machine().arch().equals(roster.self().machine().arch()))
            return Optional.of(node.name() + " is " + node.machine().arch()
                    + ", and cannot run this machine's software; with --no-software it takes part, and uses its own");
        return Optional.empty();
    }

    private boolean isMachineThatLeaves(NodeInfo node) {
        NodeInfo self = roster.self();
        return !node.sharesMachineWith(self)
                && !spec.nodes().on().contains(node.name())
                && principal
                        .flatMap(roster::find)
                        .filter(node::sharesMachineWith)
                        .isPresent();
    }

    /** One agent starts all of a machine's ranks, and can show them only the GPUs that it has promised itself. */
    private Optional<String> whyNotItsGpus(NodeInfo node) {
        if (node.lentTo(self()).gpus() == 0) return Optional.empty();
        NodeInfo self = roster.self();
        boolean startsRanks = node.sharesMachineWith(self)
                ? node.id().equals(self.id())
                : roster.all().stream()
                        .noneMatch(other -> other.sharesMachineWith(node)
                                && other.lent().gpus() > 0
                                && other.id().value().compareTo(node.id().value()) < 0);
        if (!startsRanks)
            return Optional.of("the GPUs of " + node.name()
                    + " cannot be used, since another agent would start the job's ranks on that machine");
        return Nvidia.driverLacking(node.gpus().driver(), needs.cuda())
                .map(least -> node.name() + " has the GPU driver " + node.gpus().driver() + ", and the job's CUDA "
                        + needs.cuda() + " needs " + least + " or later");
    }

    private List<NodeInfo> candidates() {
        return roster.all().stream()
                .filter(node -> isChosen(node) && unfitness(node).isEmpty())
                .toList();
    }

    /** For {@code why}: the nodes that are passed over although the user allows them. */
    List<String> skipped() {
        List<NodeInfo> lending = roster.all().stream()
                .filter(node -> isChosen(node) && node.slots() > 0)
                .toList();
        List<NodeInfo> resting =
                lending.stream().filter(node -> !node.isReady()).toList();
        Stream<String> notNow = resting.size() > MOST_NAMED
                ? Stream.of(resting.size() + " nodes are paused or in-use")
                : resting.stream().map(node -> node.name() + " is " + node.state());
        return Stream.concat(lending.stream().flatMap(node -> unfitness(node).stream()), notNow)
                .distinct()
                .toList();
    }

    private int capacity(NodeInfo node) {
        return node.isReady()
                ? Math.min(shape.unitsIn(node.slots()), node.lentTo(self()).roomFor(perUnit(), perNode()))
                : 0;
    }

    /** Nodes that can show the user's files come before recruits that would work in copies. */
    private List<Set<NodeId>> preferredAmong(List<NodeInfo> eligible) {
        List<NodeInfo> showing = eligible.stream()
                .filter(node -> node.sharesMachineWith(roster.self())
                        || spec.files().areShownOn(node.workspaceObstacle().isEmpty()))
                .toList();
        if (spec.files().isCopies() || showing.size() == eligible.size()) return bestConnected(eligible);
        Set<NodeId> all = showing.stream().map(NodeInfo::id).collect(Collectors.toSet());
        return Stream.of(bestConnected(showing), List.of(all), bestConnected(eligible))
                .flatMap(List::stream)
                .toList();
    }

    private List<Set<NodeId>> bestConnected(List<NodeInfo> nodes) {
        return Stream.concat(fabrics(nodes).stream(), networks.nearestFirst(nodes).stream())
                .toList();
    }

    private ResourceVector perUnit() {
        return spec.size().resources().of(shape.ranksPerUnit(), shape.slotsPerUnit());
    }

    private ResourceVector perNode() {
        return spec.size().resources().perNode();
    }

    private SlotShape shapeAmong(List<NodeInfo> nodes) {
        return spec.size().oversubscribes() && spec.size().nodes() == 0
                ? shape.within(nodes.stream().mapToLong(this::capacity).sum())
                : shape;
    }

    private boolean suffice(List<NodeInfo> nodes) {
        return nodes.stream().mapToLong(this::capacity).sum()
                >= shapeAmong(nodes).minUnits();
    }

    /** How many of the job's ranks have no room on the nodes that {@code counts} accepts. */
    long ranksLacking(Predicate<NodeInfo> counts) {
        return Objects.requireNonNull(spec.size().ranks()).min()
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
                .filter(node -> !needs.usesMpi() || !networks.isSuspect(node) || node.sharesMachineWith(self))
                .toList();
        List<NodeInfo> usable = !spec.size().isEachNode() && suffice(trusted) ? trusted : candidates;
        boolean waits = mustWait.getAsBoolean();
        List<NodeInfo> eligible = waits ? List.of() : usable;
        // On a lab's machine the slots belong to the system's agent, beside this one.
        NodeId near = eligible.stream()
                .filter(node -> node.sharesMachineWith(self) && capacity(node) > 0)
                .map(NodeInfo::id)
                .findFirst()
                .orElse(null);
        SlotShape asked = shapeAmong(usable);

        return new Demand(
                asked.minUnits(),
                asked.maxUnits(),
                asked.unitsPerNode(),
                perUnit(),
                spec.size().isEachNode(),
                spec.nodes().anywhere() ? null : near,
                near,
                eligible.stream().map(NodeInfo::id).collect(Collectors.toSet()),
                preferredAmong(eligible),
                spec.nodes().longestWait() == null || waitsForEver || waits
                        ? -1
                        : spec.nodes().longestWait().toMillis(),
                perNode(),
                spec.size().exclusive(),
                spec.times().limit() == null
                        ? 0
                        : spec.times()
                                .limit()
                                .plus(!spec.start().isArray() ? Duration.ZERO : ArrayJob.LONGEST_TURN)
                                .toMillis(),
                patienceMillis());
    }

    long patienceMillis() {
        return Math.min(spec.times().patienceMillis(), policy.current().limits().patienceCeiling());
    }

    private static List<Set<NodeId>> fabrics(List<NodeInfo> nodes) {
        Map<String, Set<NodeId>> members = new TreeMap<>();
        nodes.forEach(node -> node.fabrics()
                .forEach(fabric ->
                        members.computeIfAbsent(fabric, key -> new HashSet<>()).add(node.id())));
        return List.copyOf(members.values());
    }
}
