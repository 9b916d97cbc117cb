package potluck.agent.control;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import potluck.agent.doctor.Doctor;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Route;
import potluck.mesh.network.Routes;
import potluck.node.reservation.ReservationLoop;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Nic;
import potluck.protocol.local.LikeNodes;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.ShareReach;
import potluck.share.Share;
import potluck.share.ShareAccess;
import potluck.share.ShareOffer;

/** Asks the pool's nodes for what changes too often to be announced. */
public final class PoolReport implements Doctor.PoolFacts {
    private static final Duration ANSWER_TIMEOUT = Duration.ofMillis(1500);
    private static final Duration SURELY_LINKED = Duration.ofMillis(10);
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(8);

    private record ShareQuestion(ShareOffer offer) {}

    private static final Messenger.Question<Messenger.Nothing, Integer> FREE =
            new Messenger.Question<>("free", Messenger.Nothing.class, Integer.class);
    private static final Messenger.Question<ShareQuestion, ShareAccess> READ_SHARE =
            new Messenger.Question<>("read-share", ShareQuestion.class, ShareAccess.class);

    private final Roster roster;
    private final Membership membership;
    private final PolicyStore policy;
    private final Share share;
    private final Routes routes;
    private final Function<Messenger.Nothing, Map<NodeId, Integer>> freeOfAll;

    public PoolReport(
            Roster roster,
            Membership membership,
            Routes routes,
            PolicyStore policy,
            ReservationLoop loop,
            Share share) {
        this.roster = roster;
        this.membership = membership;
        this.policy = policy;
        this.share = share;
        this.routes = routes;
        freeOfAll = membership.questions().offer(FREE, ANSWER_TIMEOUT);
        membership.messenger().answer(FREE, (from, nothing) -> loop.freeSlots());
        membership
                .messenger()
                .answer(
                        READ_SHARE,
                        (from, question) -> roster.find(from)
                                .map(node -> tryShare(node, question.offer()))
                                .orElse(new ShareAccess(false, "it does not know this node yet")));
    }

    private ShareAccess tryShare(NodeInfo submitter, ShareOffer offer) {
        Optional<NodeInfo> namesake = roster.namesake();
        boolean mayMount = namesake.isEmpty()
                && routes.to(submitter.id()).filter(Route::isPlain).isPresent();
        ShareAccess access =
                share.probe(offer, mayMount ? membership.endpointOf(submitter).address() : "");
        if (access.readable() || namesake.isEmpty()) return access;
        return new ShareAccess(
                false,
                access.how() + "; it mounts no export while " + namesake.get().name()
                        + " has the same hostname, since NFS would take the two for one machine");
    }

    /** In the order of their names. */
    @Override
    public List<NodeSummary> nodes() {
        List<NodeInfo> nodes = roster.all();
        Map<NodeId, Messenger.Timed<Integer>> free = askFree(nodes);
        return summaries(nodes, node -> Optional.ofNullable(free.get(node)).map(Messenger.Timed::answer), free);
    }

    /** For the dashboard, which shows round trips where they are cheap. */
    public List<NodeSummary> nodesToWatch() {
        return roster.isVeryLarge() ? nodesCheaply() : nodes();
    }

    /** In a large pool it makes no circuits, and so lacks round trips, and the paths that were never used. */
    public List<NodeSummary> nodesCheaply() {
        if (roster.isSmall()) return nodes();
        Map<NodeId, Integer> free = freeOfAll.apply(new Messenger.Nothing());
        return summaries(roster.all(), node -> Optional.ofNullable(free.get(node)), Map.of());
    }

    private List<NodeSummary> summaries(
            List<NodeInfo> nodes,
            Function<NodeId, Optional<Integer>> free,
            Map<NodeId, Messenger.Timed<Integer>> times) {
        return nodes.stream()
                .filter(node -> !node.isDeputy())
                .sorted(Comparator.comparing(NodeInfo::name))
                .map(node -> {
                    Endpoint endpoint = membership.endpointOf(node);
                    Optional<Integer> answer = free.apply(node.id());
                    boolean other = roster.isOther(node.id());
                    Optional<Route> route = routes.to(node.id());
                    return new NodeSummary(
                            node.name(),
                            node.id(),
                            endpoint.address(),
                            endpoint.port(),
                            node.state(),
                            node.slots(),
                            answer.orElse(0),
                            node.machine().arch(),
                            node.sandbox(),
                            node.tags(),
                            node.lent().memoryBytes(),
                            !other,
                            node.id().equals(policy.current().owner()),
                            answer.isPresent(),
                            other ? route.map(known -> known.kind().label()).orElse("untried") : "self",
                            route.map(Route::via).map(roster::nameOf).orElse(null),
                            Optional.ofNullable(times.get(node.id()))
                                    .filter(timed -> other)
                                    .map(timed -> Math.round(timed.took().toNanos() / 1e4) / 100.0)
                                    .orElse(null),
                            node.gpus().lent());
                })
                .toList();
    }

    /** The group of this node comes first, if it lends slots. */
    List<LikeNodes> likeNodes() {
        record Likeness(String processor, int slots, String network) {}
        Map<Likeness, List<String>> groups = new LinkedHashMap<>();
        for (NodeInfo node : roster.all()) {
            if (!node.isReady() || node.slots() == 0) continue;
            Likeness likeness = new Likeness(
                    Objects.requireNonNullElse(
                            node.machine().processor(), node.machine().arch()),
                    node.slots(),
                    networkOf(node));
            groups.computeIfAbsent(likeness, any -> new ArrayList<>()).add(node.name());
        }
        return groups.entrySet().stream()
                .map(group -> new LikeNodes(
                        group.getValue(),
                        group.getKey().processor(),
                        group.getKey().slots(),
                        group.getKey().network()))
                .toList();
    }

    /** Homes behind different routers have the same addresses, so a network that is reached through NAT is told by its node. */
    private String networkOf(NodeInfo node) {
        String address = membership.endpointOf(node).address();
        String block = node.rankNics().stream()
                .filter(nic -> nic.address().equals(address))
                .map(Nic::block)
                .findFirst()
                .orElse(address);
        return routes.to(node.id())
                        .filter(route -> roster.isOther(node.id()) && !route.isPlain())
                        .isPresent()
                ? block + " at " + node.name()
                : block;
    }

    /** A slow first answer may include making a link, so those nodes are asked again. */
    private Map<NodeId, Messenger.Timed<Integer>> askFree(List<NodeInfo> nodes) {
        Messenger messenger = membership.messenger();
        Map<NodeId, Messenger.Timed<Integer>> answers =
                messenger.timeAll(nodes, FREE, new Messenger.Nothing(), ANSWER_TIMEOUT);
        List<NodeInfo> slow = nodes.stream()
                .filter(node -> Optional.ofNullable(answers.get(node.id()))
                        .filter(timed -> timed.took().compareTo(SURELY_LINKED) > 0)
                        .isPresent())
                .toList();
        answers.putAll(messenger.timeAll(slow, FREE, new Messenger.Nothing(), ANSWER_TIMEOUT));
        return answers;
    }

    @Override
    public List<String> outOfReach() {
        return membership.outOfReach();
    }

    @Override
    public Optional<Failure> isolation() {
        return membership.isolation();
    }

    @Override
    public boolean isOwner() {
        return membership.isOwner();
    }

    /** Has every other node try to read this node's share. */
    @Override
    public List<ShareReach> shareReach() {
        List<NodeInfo> nodes = roster.otherMembers();
        Map<NodeId, ShareAccess> answers =
                membership.messenger().askAll(nodes, READ_SHARE, new ShareQuestion(share.offer()), PROBE_TIMEOUT);
        return nodes.stream()
                .sorted(Comparator.comparing(NodeInfo::name))
                .map(node -> {
                    ShareAccess access =
                            answers.getOrDefault(node.id(), new ShareAccess(false, "its agent does not answer"));
                    return new ShareReach(node.name(), access.readable(), access.how());
                })
                .toList();
    }
}
