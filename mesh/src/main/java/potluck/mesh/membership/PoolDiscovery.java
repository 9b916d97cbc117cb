package potluck.mesh.membership;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jgroups.Address;
import org.jgroups.BytesMessage;
import org.jgroups.Message;
import org.jgroups.protocols.Discovery;
import org.jgroups.protocols.PingData;
import org.jgroups.protocols.PingHeader;
import org.jgroups.util.Responses;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.Contact;
import potluck.platform.time.Clock;

/** Chooses whom JGroups asks, first to join a view and then to find views that it can merge with. */
final class PoolDiscovery extends Discovery {
    private static final short PROTOCOL_ID = 1102;
    private static final int MAX_ASKED_OF_A_KIND = 4;
    private static final int ROUNDS_BETWEEN_WIDE_SEARCHES = 3;
    private static final Duration RECENTLY = Duration.ofMinutes(10);

    private final Roster roster;
    private final AddressBook book;
    private final Supplier<List<NodeId>> likelyMembers;
    private final UnaryOperator<List<NodeId>> leads;
    private final Clock clock;
    private final Map<NodeId, Long> lostAt = new ConcurrentHashMap<>();
    private final AtomicInteger round = new AtomicInteger();

    /** {@code leads} is told whom this node seeks, and names more. */
    PoolDiscovery(
            Roster roster,
            AddressBook book,
            Supplier<List<NodeId>> likelyMembers,
            UnaryOperator<List<NodeId>> leads,
            Clock clock) {
        this.leads = leads;
        this.roster = roster;
        this.book = book;
        this.likelyMembers = likelyMembers;
        this.clock = clock;
        setId(PROTOCOL_ID);
    }

    void lost(NodeId node) {
        lostAt.put(node, clock.millis());
    }

    @Override
    public boolean isDynamic() {
        return true;
    }

    @Override
    protected void findMembers(@Nullable List<Address> members, boolean initial, Responses responses) {
        List<NodeId> asked = initial ? likelyMembers.get() : toMergeWith();
        // Only a first discovery waits for its answers; later ones reach MERGE3 through its callback.
        if (!initial || asked.isEmpty()) responses.done();
        NodeId self = roster.self().id();
        PingData data = new PingData(local_addr, is_server, self.value(), Incarnation.physical(self)).coord(is_coord);
        for (NodeId node : asked) {
            down_prot.down(new BytesMessage(Incarnation.physical(node), marshal(data))
                    .setFlag(Message.Flag.OOB)
                    .putHeader(
                            id,
                            new PingHeader(PingHeader.GET_MBRS_REQ)
                                    .clusterName(cluster_name)
                                    .initialDiscovery(initial)));
        }
    }

    /** Nobody, if all are there. Only the coordinator asks, and only a few, so that the cost does not grow. */
    private List<NodeId> toMergeWith() {
        lostAt.values().removeIf(time -> clock.millis() - time > RECENTLY.toMillis());
        if (!is_coord) return List.of();
        List<NodeId> absent = book.all().stream()
                .map(Contact::id)
                .filter(node -> roster.find(node).isEmpty())
                .toList();
        boolean wide = round.getAndIncrement() % ROUNDS_BETWEEN_WIDE_SEARCHES == 0;
        List<NodeId> sought = Stream.of(
                        roster.outsideView().stream().map(NodeInfo::id).toList(),
                        absent.stream()
                                .filter(node -> wide || lostAt.containsKey(node))
                                .toList())
                .flatMap(nodes -> aFewOf(nodes, MAX_ASKED_OF_A_KIND))
                .toList();
        return Stream.concat(sought.stream(), leads.apply(sought).stream())
                .distinct()
                .toList();
    }

    static Stream<NodeId> aFewOf(List<NodeId> nodes, int most) {
        List<NodeId> shuffled = new ArrayList<>(nodes);
        Collections.shuffle(shuffled);
        return shuffled.stream().limit(most);
    }
}
