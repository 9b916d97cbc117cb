package potluck.core.reservation;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/** A demand laid over one version of the pool: where the job could run if every slot were free. */
final class Fit {
    final Demand demand;
    final long poolVersion;
    final int minRanks;
    final int maxRanks;
    final int capacityRanks;
    final int nodeCount;
    final @Nullable Member home;
    final @Nullable Member near;
    private final int eligibleSlots;
    private final int poolSlots;
    private final int capacityRanksBySlots;
    private final KnownPool pool;
    private @Nullable Fit cheapest;

    Fit(Demand demand, KnownPool pool) {
        this.demand = demand;
        this.pool = pool;
        this.poolVersion = pool.version();
        int all = 0;
        int eligible = 0;
        int ranks = 0;
        int ranksBySlots = 0;
        int nodes = 0;
        for (Member member : pool.members()) {
            all += member.lent().slots();
            if (!demand.eligible().contains(member.id)) continue;
            int room = ranksIn(member, member.lent());
            ranksBySlots += ranksInSlots(member.lent().slots());
            eligible += member.lent().slots();
            ranks += room;
            if (room > 0) nodes++;
        }
        poolSlots = all;
        eligibleSlots = eligible;
        capacityRanks = ranks;
        capacityRanksBySlots = ranksBySlots;
        nodeCount = nodes;
        minRanks = demand.eachNode() ? Math.max(1, nodes) : demand.minRanks();
        maxRanks = demand.eachNode() ? minRanks : Math.max(minRanks, Math.min(demand.maxRanks(), ranks));
        home = ifUsable(pool.member(demand.home()));
        near = ifUsable(pool.member(demand.near()));
    }

    private @Nullable Member ifUsable(@Nullable Member member) {
        return member != null && room(member) > 0 ? member : null;
    }

    /** How many of the job's ranks the node could take. */
    int room(Member member) {
        return demand.eligible().contains(member.id) ? ranksIn(member, member.lent()) : 0;
    }

    /** How many of the job's ranks fit in this part of the node. */
    int ranksIn(Member member, ResourceVector resources) {
        if (demand.wholeNodes() && resources.slots() < member.lent().slots()) return 0;
        return Math.min(ranksInSlots(resources.slots()), resources.roomFor(demand.perRank(), demand.perNode()));
    }

    int heldRanks(Claim claim) {
        // The node may lend less now than when it gave the hold.
        return ranksIn(claim.member, claim.held().atMost(claim.member.lent()));
    }

    /** How many ranks the claim would have if it lacked nothing but slots. */
    int heldRanksBySlots(Claim claim) {
        return ranksIn(claim.member, claim.member.lent().withSlots(claim.held().slots()));
    }

    /** What the job takes of the node for this many ranks, which must be within its {@link #room}. */
    ResourceVector resourcesFor(Member member, int ranks) {
        ResourceVector taken = demand.perRank().times(ranks).plus(demand.perNode());
        return demand.wholeNodes() ? taken.withSlots(member.lent().slots()) : taken;
    }

    private int ranksInSlots(int slots) {
        int ranks = slots / demand.cpusPerRank();
        int most = demand.eachNode() ? 1 : demand.ranksPerNode();
        return most == 0 ? ranks : Math.min(ranks, most);
    }

    int slotsFor(int ranks) {
        return (int) Math.min((long) ranks * demand.cpusPerRank(), Integer.MAX_VALUE);
    }

    /** The slots that the job takes with these ranks. */
    int slotsFor(Map<Claim, Integer> ranks) {
        int slots = 0;
        for (Map.Entry<Claim, Integer> entry : ranks.entrySet())
            slots += resourcesFor(entry.getKey().member, entry.getValue()).slots();
        return slots;
    }

    /** 0 for the home node, 1 for the near one, 2 for the rest: the order in which they are filled. */
    int distance(Member member) {
        if (member.equals(home)) return 0;
        return member.equals(near) ? 1 : 2;
    }

    WaitReason reason(WaitReason.Kind kind, int heldRanks, int limit) {
        int heldSlots = slotsFor(Math.min(heldRanks, minRanks));
        boolean beyondSlots = kind == WaitReason.Kind.RESOURCES_BUSY
                || (kind == WaitReason.Kind.POOL_TOO_SMALL && capacityRanksBySlots >= minRanks);
        WaitReason.Asked lacking = beyondSlots ? new WaitReason.Asked(demand.perRank(), demand.perNode()) : null;
        return new WaitReason(kind, slotsFor(minRanks), heldSlots, eligibleSlots, poolSlots, limit, lacking, null);
    }

    /** What stops the job whichever slots are free, while its submitter's other jobs have {@code usedSlots}. */
    @Nullable
    WaitReason obstacle(Limits limits, int usedSlots) {
        if (minRanks > limits.rankCeiling()) return reason(WaitReason.Kind.OVER_RANK_LIMIT, 0, limits.maxRanks());
        int ceiling = limits.slotCeiling();
        if (slotsFor(minRanks) > ceiling) return reason(WaitReason.Kind.OVER_SLOT_LIMIT, 0, ceiling);
        if (capacityRanks < minRanks) return reason(WaitReason.Kind.POOL_TOO_SMALL, capacityRanks, 0);
        int leastSlots = leastSlots(limits);
        if (leastSlots > ceiling) {
            return new WaitReason(
                    WaitReason.Kind.OVER_SLOT_LIMIT, leastSlots, 0, eligibleSlots, poolSlots, ceiling, null, null);
        }
        if (leastSlots > ceiling - usedSlots) return reason(WaitReason.Kind.SUBMITTER_LIMIT, 0, ceiling);
        return null;
    }

    /** What the job needs of its submitter's allowance. */
    int leastSlots(Limits limits) {
        return demand.wholeNodes() && limits.maxSlotsPerSubmitter() > 0 ? cheapest().eligibleSlots : slotsFor(minRanks);
    }

    /** The job's fewest ranks, on whole nodes that are picked one by one for costing the fewest slots for each rank. */
    Fit cheapest() {
        if (cheapest != null) return cheapest;
        Set<NodeId> nodes = new HashSet<>();
        int lacking = minRanks;
        for (Member next = home != null ? home : cheapestNode(nodes, lacking);
                next != null;
                next = cheapestNode(nodes, lacking)) {
            nodes.add(next.id);
            lacking -= room(next);
        }
        cheapest = new Fit(demand.narrowedTo(minRanks, nodes), pool);
        return cheapest;
    }

    private @Nullable Member cheapestNode(Set<NodeId> taken, int lackingRanks) {
        if (lackingRanks <= 0) return null;
        return pool.members().stream()
                .filter(member -> room(member) > 0 && !taken.contains(member.id))
                .min(Comparator.comparingDouble(
                        member -> (double) member.lent().slots() / Math.min(room(member), lackingRanks)))
                .orElse(null);
    }

    /** The most ranks that the job wants and the policy lets it have. */
    int allowedRanks(Limits limits, int usedSlots) {
        int affordable = (limits.slotCeiling() - usedSlots) / demand.cpusPerRank();
        return Math.min(maxRanks, Math.min(limits.rankCeiling(), affordable));
    }
}
