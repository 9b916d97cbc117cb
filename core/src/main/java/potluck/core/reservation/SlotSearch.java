package potluck.core.reservation;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/** One attempt's search for slots: it queues at the nodes that it expects to use, and at a few more when they are full. */
final class SlotSearch {
    /** How many full nodes a job queues at, beyond the number of nodes that it needs. */
    private static final int SPARE_CLAIMS = 12;

    /** How many of those it swaps for untried ones at each renewal, in a pool too large to queue everywhere. */
    private static final int SWAPPED_CLAIMS = 4;

    private final Submitter submitter;
    private final Attempt attempt;
    private final long stamp;
    private final long startedAtMillis;
    private final boolean inTurn;
    private final Yielding yielding;
    private final ExpectedStart start = new ExpectedStart();
    private final Map<NodeId, Claim> claims = new LinkedHashMap<>();

    /** Nodes that have just joined or come free. They are asked however many claims there are. */
    private final Set<NodeId> tips = new LinkedHashSet<>();

    private Fit fit;
    private Set<NodeId> scope;
    private long swapAtMillis;
    private long stopGatheringAtMillis = Long.MAX_VALUE;
    private boolean disappointed;
    private boolean yields;

    /** The whole nodes that it first got were more than the policy allows, so it keeps to the cheapest. */
    private boolean frugal;

    /** @param inTurn false for a job that tries to pass an earlier one of its submitter */
    SlotSearch(Submitter submitter, Attempt attempt, long stamp, Fit fit, boolean inTurn, Yielding yielding) {
        this.submitter = submitter;
        this.attempt = attempt;
        this.stamp = stamp;
        this.inTurn = inTurn;
        this.fit = fit;
        this.scope = fit.demand.eligible();
        this.startedAtMillis = submitter.nowMillis();
        this.swapAtMillis = startedAtMillis + submitter.timing().renewMillis();
        this.yielding = yielding;
    }

    /** Returns whether the job has a claim at that node. */
    boolean onReport(NodeId from, Message.Report report, long nowMillis) {
        Claim claim = claims.get(from);
        if (claim != null) claim.exchange.accept(report, nowMillis);
        return claim != null;
    }

    void tip(NodeId node) {
        tips.add(node);
    }

    void askAgain(NodeId node) {
        Claim claim = claims.get(node);
        if (claim != null) claim.exchange.change();
    }

    boolean isInTurn() {
        return inTurn;
    }

    /** On this node's clock, or {@link ExpectedStart#UNKNOWN}. */
    long expectedStartMillis() {
        return start.atMillis();
    }

    /** Whether the job lets other jobs have its holds. */
    boolean isYielding() {
        return yields;
    }

    /** Whether a whole round of asking is over, with time for slots that were just released to come back. */
    boolean isSettled() {
        return submitter.alarm().reached(startedAtMillis + submitter.timing().retransmitMillis())
                && stopGatheringAtMillis == Long.MAX_VALUE
                && claims.values().stream().noneMatch(Claim::isPending);
    }

    /**
     * Returns the ranks for each claim if the job can start, and leaves those claims to the caller. Otherwise goes on
     * asking, and returns nothing.
     */
    Map<Claim, Integer> advance(Fit newFit, int usedSlots, boolean mayStart) {
        Limits limits = submitter.pool().limits();
        frugal &= newFit.demand.wholeNodes() && limits.maxSlotsPerSubmitter() > 0;
        fit = frugal ? newFit.cheapest() : newFit;
        int ranks = fit.allowedRanks(limits, usedSlots);
        Placement placement = new Placement(fit, submitter.nowMillis());
        dropIf(claim -> fit.room(claim.member) == 0
                || !claim.member.equals(submitter.pool().member(claim.member.id)));
        claimFirst(fit.home);
        claimFirst(fit.near);
        scope = chooseScope(placement, ranks);

        int remoteRanks = lacksHome() ? ranks - 1 : ranks;
        if (inTurn) start.update(claims.values(), fit);
        HomeWait homeWait = homeWait();
        if (homeWait != null) {
            awaitHome(homeWait, placement, ranks, usedSlots);
            return Map.of();
        }
        widen(placement, remoteRanks);
        if (mayStart && isReady(ranks)) {
            Map<Claim, Integer> chosen = placement.spread(claimsInScope(), ranks);
            if (!frugal && fit.slotsFor(chosen) > limits.slotCeiling() - usedSlots) {
                frugal = true;
                return advance(newFit, usedSlots, true);
            }
            claims.values().removeIf(chosen::containsKey);
            return chosen;
        }

        Map<Claim, Integer> kept = Map.of();
        if (heldRanks() >= remoteRanks && (lacksHome() || !mayStart)) {
            // More holds would not start it sooner, and would keep other jobs waiting.
            Map<Claim, Integer> needed = placement.spread(claimsInScope(), remoteRanks);
            dropIf(claim -> fit.distance(claim.member) > 1 && !needed.containsKey(claim));
            kept = needed;
        }
        updateYielding();
        for (Claim claim : claims.values()) {
            int most = Math.min(fit.room(claim.member), ranks);
            int wanted = fit.distance(claim.member) > 1 ? kept.getOrDefault(claim, most) : most;
            ResourceVector need = fit.resourcesFor(claim.member, wanted);
            ask(claim, need, need, ranks, usedSlots);
        }
        return Map.of();
    }

    private @Nullable HomeWait homeWait() {
        Claim home = fit.home == null ? null : claims.get(fit.home.id);
        if (!inTurn || home == null || !lacksHome()) return null;
        return HomeWait.of(home, claimsInScope(), fit, submitter.nowMillis());
    }

    private void awaitHome(HomeWait wait, Placement placement, int ranks, int usedSlots) {
        stopGatheringAtMillis = Long.MAX_VALUE;
        boolean confirmed = wait.isConfirmed();
        if (wait.keepsIdleSlots()) {
            while (claims.size() < Math.min(window(ranks), fit.nodeCount)) {
                Member member = placement.best(submitter.pool().members(), this::isCandidate, 1);
                if (member == null) break;
                claim(member, 0);
            }
        } else if (confirmed) {
            dropIf(claim -> fit.distance(claim.member) > 1 && wait.partOf(claim).equals(ResourceVector.NONE));
        }
        updateYielding();
        for (Claim claim : claims.values()) {
            ResourceVector need = fit.resourcesFor(claim.member, Math.min(fit.room(claim.member), ranks));
            ResourceVector keeps =
                    confirmed ? wait.partOf(claim) : wait.partOf(claim).atLeast(claim.keeps());
            ask(claim, need, claim.member.equals(fit.home) ? need : keeps, ranks, usedSlots);
        }
    }

    private void updateYielding() {
        yields = yielding.update(isBehindEarlierJobs(), heldRanks(), start.atMillis()) || needsHopelessNode();
    }

    /** Whether the job could not start even if every later job were gone. */
    private boolean isBehindEarlierJobs() {
        int ranks = 0;
        for (Claim claim : claims.values()) {
            Message.Obstruction obstruction = claim.obstruction();
            int left =
                    obstruction == null ? fit.heldRanks(claim) : fit.ranksIn(claim.member, obstruction.leftByEarlier());
            if (left == 0 && claim.member.equals(fit.home)) return true;
            ranks += left;
        }
        return ranks < fit.minRanks;
    }

    private void ask(Claim claim, ResourceVector need, ResourceVector keeps, int ranks, int usedSlots) {
        claim.ask(
                new Message.Need(need, fit.demand.wholeNodes(), fit.demand.runMillis()),
                keeps,
                claim.member.equals(fit.home),
                new Message.Usage(ranks, usedSlots + fit.slotsFor(ranks)),
                yields ? Message.Loan.OPEN : start.atMillis(),
                yielding.waitedMillis());
    }

    WaitReason reason() {
        int held = Math.min(heldRanks(), lacksHome() ? fit.minRanks - 1 : fit.minRanks);
        if (needsHopelessNode())
            return fit.reason(
                    claims.values().stream().anyMatch(Claim::hoursEndTooSoon)
                            ? WaitReason.Kind.HOURS_END
                            : WaitReason.Kind.NODE_UNAVAILABLE,
                    held,
                    0);
        return busy(held).blaming(blocker());
    }

    /** Nothing elsewhere helps a job that has no slot for rank 0, so the job in its way at home comes first. */
    private Message.@Nullable Blocker blocker() {
        boolean atHome = lacksHome();
        return claims.values().stream()
                .filter(claim -> !atHome || claim.member.equals(fit.home))
                .flatMap(claim -> Stream.ofNullable(claim.obstruction()))
                .map(Message.Obstruction::blocker)
                // Its own last attempt, which is being released.
                .filter(blocker -> !blocker.job().equals(attempt.job()))
                .min(Message.Blocker.BY_BLAME)
                .orElse(null);
    }

    private WaitReason busy(int held) {
        if (hasSlotsButLacksTheRest()) return fit.reason(WaitReason.Kind.RESOURCES_BUSY, held, 0);
        if (fit.demand.wholeNodes()) return fit.reason(WaitReason.Kind.NODES_BUSY, held, 0);
        boolean onlyHome = fit.home != null
                && lacksHome()
                && (held == fit.minRanks - 1 || homeWait() != null)
                && fit.capacityRanks - fit.room(fit.home) >= fit.minRanks;
        return fit.reason(onlyHome ? WaitReason.Kind.HOME_BUSY : WaitReason.Kind.SLOTS_BUSY, held, 0);
    }

    void release(long nowMillis) {
        for (NodeId node : claims.keySet()) submitter.releases().releaseHold(attempt, node, nowMillis);
        claims.clear();
    }

    private boolean isReady(int ranks) {
        int held = heldRanks();
        if (held < fit.minRanks || (fit.home != null && heldRanks(fit.home) == 0)) {
            stopGatheringAtMillis = Long.MAX_VALUE;
            return false;
        }
        for (Claim claim : claims.values()) {
            if (claim.isPending() && (held < ranks || fit.distance(claim.member) < 2)) return false;
        }
        if (held >= ranks) return true;
        // A job that ends frees its nodes a few milliseconds apart, and a range should get them all.
        long gatherMillis = submitter.timing().retransmitMillis() / 2;
        stopGatheringAtMillis = Math.min(stopGatheringAtMillis, submitter.nowMillis() + gatherMillis);
        return submitter.alarm().reached(stopGatheringAtMillis);
    }

    /** The first preferred group that seems to have room, or else every eligible node. */
    private Set<NodeId> chooseScope(Placement placement, int ranks) {
        for (Set<NodeId> group : fit.demand.preferredGroups()) {
            if (fit.home != null && (lacksHome() || !group.contains(fit.home.id))) continue;
            int expected = 0;
            for (Member member : submitter.pool().members()) {
                if (!group.contains(member.id) || fit.room(member) == 0) continue;
                Claim claim = claims.get(member.id);
                expected += claim == null ? placement.expectedRanks(member) : expectedRanks(claim);
            }
            if (expected >= ranks) return group;
        }
        return fit.demand.eligible();
    }

    private void widen(Placement placement, int ranks) {
        int lacking = ranks;
        int empty = 0;
        for (Claim claim : claimsInScope()) {
            lacking -= expectedRanks(claim);
            if (fit.heldRanks(claim) == 0) empty++;
            disappointed |= fit.distance(claim.member) > 1 && expectedRanks(claim) < claim.guessedRanks;
        }
        for (NodeId node : tips) {
            Member member = submitter.pool().member(node);
            if (lacking > 0 && member != null && isCandidate(member)) {
                lacking -= claim(member, placement.expectedRanks(member));
            }
        }
        tips.clear();
        if (lacking <= 0 || claims.size() >= fit.nodeCount) return;

        int window = window(ranks);
        if (empty >= window && submitter.alarm().reached(swapAtMillis)) {
            swapAtMillis = submitter.nowMillis() + submitter.timing().renewMillis();
            empty -= dropNewestEmpty(empty - window + Math.min(SWAPPED_CLAIMS, fit.nodeCount - claims.size()));
        }
        for (; lacking > 0 && empty < window; empty++) {
            // Every job likes large nodes, so in a busy pool size is a poor guide to free slots.
            Member member = placement.best(submitter.pool().members(), this::isCandidate, disappointed ? 1 : lacking);
            if (member == null) return;
            lacking -= claim(member, placement.expectedRanks(member));
        }
    }

    /** How many full nodes a job with this many ranks to find queues at. */
    private int window(int ranks) {
        return SPARE_CLAIMS + nodesFor(ranks);
    }

    /** Of the average size. */
    private int nodesFor(int ranks) {
        return (int) (((long) ranks * fit.nodeCount + fit.capacityRanks - 1) / fit.capacityRanks);
    }

    /**
     * The oldest claims stay, so that the job is in the queue when those nodes' jobs end. So do those that its expected
     * start relies on, but they are not to keep it from trying other nodes. Returns for how many there is now room.
     */
    private int dropNewestEmpty(int count) {
        List<Claim> empty = claimsInScope();
        empty.removeIf(claim -> claim.isPending() || fit.distance(claim.member) < 2 || fit.heldRanks(claim) > 0);
        int room = Math.min(count, empty.size());
        empty.removeIf(start::reliesOn);
        List<Claim> newest = empty.subList(Math.max(0, empty.size() - count), empty.size());
        dropIf(newest::contains);
        return room;
    }

    private boolean isCandidate(Member member) {
        return !claims.containsKey(member.id) && scope.contains(member.id) && fit.room(member) > 0;
    }

    private void claimFirst(@Nullable Member member) {
        if (member != null && !claims.containsKey(member.id)) claim(member, fit.room(member));
    }

    private int claim(Member member, int guessedRanks) {
        Exchange exchange = new Exchange(submitter, attempt, nodesFor(fit.minRanks));
        claims.put(member.id, new Claim(submitter, exchange, stamp, !inTurn, member, guessedRanks));
        return guessedRanks;
    }

    private void dropIf(Predicate<Claim> unwanted) {
        for (Iterator<Claim> each = claims.values().iterator(); each.hasNext(); ) {
            Claim claim = each.next();
            if (!unwanted.test(claim)) continue;
            each.remove();
            submitter.releases().releaseHold(attempt, claim.member.id, submitter.nowMillis());
        }
    }

    private List<Claim> claimsInScope() {
        List<Claim> inScope = new ArrayList<>(claims.size());
        for (Claim claim : claims.values()) {
            if (scope.contains(claim.member.id)) inScope.add(claim);
        }
        return inScope;
    }

    private int expectedRanks(Claim claim) {
        return claim.exchange.report() == null && claim.isPending() ? claim.guessedRanks : fit.heldRanks(claim);
    }

    private int heldRanks() {
        int held = 0;
        for (Claim claim : claims.values()) {
            if (scope.contains(claim.member.id)) held += fit.heldRanks(claim);
        }
        return held;
    }

    private int heldRanks(Member member) {
        Claim claim = claims.get(member.id);
        return claim == null ? 0 : fit.heldRanks(claim);
    }

    private boolean lacksHome() {
        Claim claim = fit.home == null ? null : claims.get(fit.home.id);
        return claim != null && expectedRanks(claim) == 0;
    }

    private boolean hasSlotsButLacksTheRest() {
        int bySlots = 0;
        for (Claim claim : claimsInScope()) {
            int ranks = fit.heldRanksBySlots(claim);
            if (ranks == 0 && claim.member.equals(fit.home)) return false;
            bySlots += ranks;
        }
        return bySlots >= fit.minRanks && (lacksHome() || heldRanks() < fit.minRanks);
    }

    private boolean needsHopelessNode() {
        int reachable = fit.capacityRanks;
        for (Claim claim : claims.values()) {
            if (!claim.isHopeless()) continue;
            if (claim.member.equals(fit.home)) return true;
            reachable -= fit.room(claim.member);
        }
        return reachable < fit.minRanks;
    }
}
