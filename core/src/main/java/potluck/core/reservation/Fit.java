package potluck.core.reservation;

import org.jspecify.annotations.Nullable;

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

    Fit(Demand demand, KnownPool pool) {
        this.demand = demand;
        this.poolVersion = pool.version();
        int all = 0;
        int eligible = 0;
        int ranks = 0;
        int nodes = 0;
        for (Member member : pool.members()) {
            all += member.lentSlots();
            if (!demand.eligible().contains(member.id)) continue;
            int room = ranksIn(member.lentSlots());
            eligible += member.lentSlots();
            ranks += room;
            if (room > 0) nodes++;
        }
        poolSlots = all;
        eligibleSlots = eligible;
        capacityRanks = ranks;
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
        return demand.eligible().contains(member.id) ? ranksIn(member.lentSlots()) : 0;
    }

    /** How many of the job's ranks fit in this many slots of one node. */
    int ranksIn(int slots) {
        int ranks = slots / demand.cpusPerRank();
        int most = demand.eachNode() ? 1 : demand.ranksPerNode();
        return most == 0 ? ranks : Math.min(ranks, most);
    }

    int slotsFor(int ranks) {
        return (int) Math.min((long) ranks * demand.cpusPerRank(), Integer.MAX_VALUE);
    }

    /** 0 for the home node, 1 for the near one, 2 for the rest: the order in which they are filled. */
    int distance(Member member) {
        if (member.equals(home)) return 0;
        return member.equals(near) ? 1 : 2;
    }

    WaitReason reason(WaitReason.Kind kind, int heldRanks, int limit) {
        int heldSlots = slotsFor(Math.min(heldRanks, minRanks));
        return new WaitReason(kind, slotsFor(minRanks), heldSlots, eligibleSlots, poolSlots, limit);
    }

    /** What stops the job whichever slots are free, while its submitter's other jobs have {@code usedSlots}. */
    @Nullable
    WaitReason obstacle(Limits limits, int usedSlots) {
        if (minRanks > limits.rankCeiling()) return reason(WaitReason.Kind.OVER_RANK_LIMIT, 0, limits.maxRanks());
        int ceiling = limits.slotCeiling();
        if (slotsFor(minRanks) > ceiling) return reason(WaitReason.Kind.OVER_SLOT_LIMIT, 0, ceiling);
        if (capacityRanks < minRanks) return reason(WaitReason.Kind.POOL_TOO_SMALL, capacityRanks, 0);
        if (allowedRanks(limits, usedSlots) < minRanks) return reason(WaitReason.Kind.SUBMITTER_LIMIT, 0, ceiling);
        return null;
    }

    /** The most ranks that the job wants and the policy lets it have. */
    int allowedRanks(Limits limits, int usedSlots) {
        int affordable = (limits.slotCeiling() - usedSlots) / demand.cpusPerRank();
        return Math.min(maxRanks, Math.min(limits.rankCeiling(), affordable));
    }
}
