package potluck.core.reservation;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/** The nodes that this node knows of, itself included, and the policy that it knows. */
final class KnownPool {
    private final NodeId self;
    private final Map<NodeId, Member> members = new LinkedHashMap<>();
    private Limits limits = Limits.NONE;
    private long version;

    KnownPool(Peer self) {
        this.self = self.id();
        members.put(self.id(), new Member(self.id(), self));
    }

    /** Returns whether the node is new, has restarted or lends something else than before. */
    boolean update(Peer peer) {
        Member member = members.get(peer.id());
        if (member == null) {
            if (members.size() >= Bounds.NODES) return false;
            members.put(peer.id(), new Member(self, peer));
        } else if (!member.update(peer)) {
            return false;
        }
        version++;
        return true;
    }

    void remove(NodeId node) {
        if (members.remove(node) != null) version++;
    }

    @Nullable
    Member member(@Nullable NodeId node) {
        return node == null ? null : members.get(node);
    }

    Collection<Member> members() {
        return members.values();
    }

    /** Changes whenever the members do, or what they lend. */
    long version() {
        return version;
    }

    Limits limits() {
        return limits;
    }

    void setLimits(Limits newLimits) {
        limits = newLimits;
    }
}
