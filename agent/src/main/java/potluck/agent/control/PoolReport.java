package potluck.agent.control;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import potluck.agent.reservation.ReservationLoop;
import potluck.core.NodeId;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.host.Endpoint;
import potluck.protocol.local.NodeSummary;
import potluck.protocol.local.ShareReach;
import potluck.share.Access;
import potluck.share.Share;
import potluck.share.ShareOffer;

/** Asks the pool's nodes for what changes too often to be announced. */
public final class PoolReport {
    private static final Duration PATIENCE = Duration.ofMillis(1500);
    private static final Duration PROBE_PATIENCE = Duration.ofSeconds(8);

    private record ShareQuestion(ShareOffer offer) {}

    private static final Messenger.Question<Messenger.Nothing, Integer> FREE =
            new Messenger.Question<>("free", Messenger.Nothing.class, Integer.class);
    private static final Messenger.Question<ShareQuestion, Access> READ_SHARE =
            new Messenger.Question<>("read-share", ShareQuestion.class, Access.class);

    private final Roster roster;
    private final Membership membership;
    private final PolicyStore policy;
    private final Share share;

    public PoolReport(Roster roster, Membership membership, PolicyStore policy, ReservationLoop loop, Share share) {
        this.roster = roster;
        this.membership = membership;
        this.policy = policy;
        this.share = share;
        membership.messenger().answer(FREE, (from, nothing) -> loop.freeSlots());
        membership
                .messenger()
                .answer(
                        READ_SHARE,
                        (from, question) -> roster.find(from)
                                .map(node -> share.probe(
                                        question.offer(),
                                        membership.endpointOf(node).address()))
                                .orElse(new Access(false, "it does not know this node yet")));
    }

    /** In the order of their names. */
    public List<NodeSummary> nodes() {
        List<NodeInfo> nodes = roster.all();
        Map<NodeId, Integer> free = membership.messenger().askAll(nodes, FREE, new Messenger.Nothing(), PATIENCE);
        return nodes.stream()
                .sorted(Comparator.comparing(NodeInfo::name))
                .map(node -> {
                    Endpoint endpoint = membership.endpointOf(node);
                    return new NodeSummary(
                            node.name(),
                            node.id(),
                            endpoint.address(),
                            endpoint.port(),
                            node.state(),
                            node.slots(),
                            free.getOrDefault(node.id(), 0),
                            node.machine().arch(),
                            node.sandbox(),
                            node.tags(),
                            node.lentMemory(),
                            node.id().equals(roster.self().id()),
                            node.id().equals(policy.current().owner()),
                            free.containsKey(node.id()));
                })
                .toList();
    }

    /** Has every other node try to read this node's share. */
    public List<ShareReach> shareReach() {
        List<NodeInfo> nodes = roster.others();
        Map<NodeId, Access> answers =
                membership.messenger().askAll(nodes, READ_SHARE, new ShareQuestion(share.offer()), PROBE_PATIENCE);
        return nodes.stream()
                .sorted(Comparator.comparing(NodeInfo::name))
                .map(node -> {
                    Access access = answers.getOrDefault(node.id(), new Access(false, "its agent does not answer"));
                    return new ShareReach(node.name(), access.readable(), access.how());
                })
                .toList();
    }
}
