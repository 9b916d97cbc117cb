package potluck.mesh.membership;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.reservation.ResourceVector;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.Policy;
import potluck.mesh.network.Contact;
import potluck.mesh.network.Nat;
import potluck.mesh.network.Transport;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Machine;
import potluck.platform.host.Nic;
import potluck.platform.host.RdmaPort;
import potluck.platform.settings.Labels;
import potluck.platform.settings.PeerAddress;
import potluck.platform.settings.PortRange;

/**
 * What a node says of itself.
 *
 * @param serial grows with each change within an incarnation
 * @param seniority of two nodes that want one name, the lower keeps it
 * @param lent what other people's jobs may use there
 */
public record NodeInfo(
        Fixed fixed, long serial, String name, long seniority, Networks networks, ResourceVector lent, String state) {
    public static final String READY = "ready";
    public static final String PAUSED = "paused";
    public static final String IN_USE = "in-use";

    /** The tag of a node that runs no job of an ordinary member's. */
    public static final String STAFF_ONLY = "staff-only";

    public NodeInfo {
        if (!Labels.isValid(name) || lent == null) throw new IllegalArgumentException("not a node's description");
    }

    /**
     * What stays the same until its agent starts again.
     *
     * @param incarnation new at each start of its agent
     * @param ports the only ports that its jobs may listen on
     * @param isolatesGuests whether it has {@code --guest-network none}
     * @param overlayProblem why it cannot be on an overlay network
     * @param mountProblem why it cannot mount FUSE for a job
     */
    public record Fixed(
            NodeId id,
            int incarnation,
            String invite,
            String release,
            @Nullable PortRange ports,
            Machine machine,
            List<String> tags,
            boolean sandbox,

            boolean isolatesGuests,
            @Nullable Failure overlayProblem,
            @Nullable Failure mountProblem,
            GpuFacts gpus) {}

    /**
     * What a node tells of its GPUs.
     *
     * @param lent the model of each that other people's jobs may use
     * @param own how many its own jobs may use
     * @param problems why some that it lists cannot be used
     */
    public record GpuFacts(List<String> lent, int own, String driver, List<Failure> problems) {
        public static final GpuFacts NONE = new GpuFacts(List.of(), 0, "", List.of());
    }

    /** Where its agent listens, and the interfaces that its ranks may use. */
    public record Networks(
            List<Endpoint> endpoints,
            List<Nic> rankNics,
            List<RdmaPort> rdma,
            List<PeerAddress> advertised,
            @Nullable Nat nat) {
        public static Networks of(Transport transport) {
            return of(transport, transport.network().interfaces());
        }

        static Networks of(Transport transport, List<Nic> nics) {
            return new Networks(
                    transport.endpoints(nics),
                    transport.scope().forRanks(nics),
                    RdmaPort.readAll(RdmaPort.SYSFS, nics),
                    transport.advertised(),
                    transport.routes().nat().orElse(null));
        }
    }

    public NodeId id() {
        return fixed.id();
    }

    public int incarnation() {
        return fixed.incarnation();
    }

    public String invite() {
        return fixed.invite();
    }

    /** Of a deputy: the node whose jobs it coordinates. */
    public Optional<NodeId> principal() {
        return new Credential(id(), invite()).principal().map(Credential::node);
    }

    public boolean isDeputy() {
        return principal().isPresent();
    }

    /** Whether the two are different, and the policy counts their jobs as one submitter's. */
    public boolean isKinOf(NodeInfo other) {
        return !id().equals(other.id())
                && principal().orElse(id()).equals(other.principal().orElse(other.id()));
    }

    public String release() {
        return fixed.release();
    }

    public @Nullable PortRange ports() {
        return fixed.ports();
    }

    public Machine machine() {
        return fixed.machine();
    }

    public List<String> tags() {
        return fixed.tags();
    }

    /** Its tag names the batch system. */
    public boolean isRecruit() {
        return tags().contains("condor") || tags().contains("slurm");
    }

    /** For a deputy's job, {@code submitter} is its principal. */
    public boolean takesJobsOf(NodeId submitter, Policy policy) {
        return !tags().contains(STAFF_ONLY) || submitter.equals(id()) || policy.isStaff(submitter);
    }

    public boolean sandbox() {
        return fixed.sandbox();
    }

    public int slots() {
        return lent.slots();
    }

    public List<Endpoint> endpoints() {
        return networks.endpoints();
    }

    public List<Nic> rankNics() {
        return networks.rankNics();
    }

    public List<RdmaPort> rdma() {
        return networks.rdma();
    }

    public List<PeerAddress> advertised() {
        return networks.advertised();
    }

    public Optional<Nat> nat() {
        return Optional.ofNullable(networks.nat());
    }

    public boolean isolatesGuests() {
        return fixed.isolatesGuests();
    }

    public Optional<Failure> overlayProblem() {
        return Optional.ofNullable(fixed.overlayProblem());
    }

    public Optional<Failure> mountProblem() {
        return Optional.ofNullable(fixed.mountProblem());
    }

    /** Differs between nodes, and between any two descriptions of one. */
    long stamp() {
        return (long) Objects.hash(id().value(), incarnation()) << Integer.SIZE | serial;
    }

    /** Why jobs of other machines cannot have their submitters' files here, at their own paths. */
    public Optional<String> workspaceObstacle() {
        if (!sandbox()) return Optional.of("it runs jobs without a sandbox");
        return mountProblem().map(problem -> "it cannot mount FUSE (" + problem.cause() + ")");
    }

    public GpuFacts gpus() {
        return fixed.gpus();
    }

    /** What the jobs of {@code submitter} may use there. */
    public ResourceVector lentTo(NodeId submitter) {
        return submitter.equals(id()) ? lent.withGpus(gpus().own()) : lent;
    }

    public boolean isReady() {
        return state.equals(READY);
    }

    public boolean sharesMachineWith(NodeInfo other) {
        return machine().key().equals(other.machine().key());
    }

    public Contact contact() {
        return new Contact(
                id(),
                name,
                invite(),
                endpoints(),
                advertised(),
                nat().map(Nat::anchors).orElse(List.of()));
    }

    public List<String> fabrics() {
        return rdma().stream()
                .filter(RdmaPort::isUsable)
                .map(RdmaPort::fabric)
                .distinct()
                .toList();
    }

    public NodeInfo named(String newName, long newSeniority) {
        return new NodeInfo(fixed, serial + 1, newName, newSeniority, networks, lent, state);
    }

    public NodeInfo lending(int newSlots, String newState) {
        if (slots() == newSlots && state.equals(newState)) return this;
        return new NodeInfo(fixed, serial + 1, name, seniority, networks, lent.withSlots(newSlots), newState);
    }

    NodeInfo on(Networks newNetworks) {
        if (networks.equals(newNetworks)) return this;
        return new NodeInfo(fixed, serial + 1, name, seniority, newNetworks, lent, state);
    }
}
