package potluck.core.reservation;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Which nodes a job prefers: whom to ask next, and which of its holds to use. */
final class Placement {
    private final Fit fit;
    private final long nowMillis;

    Placement(Fit fit, long nowMillis) {
        this.fit = fit;
        this.nowMillis = nowMillis;
    }

    int expectedRanks(Member member) {
        return fit.ranksIn(member, member.expected(nowMillis));
    }

    /**
     * The best of the nodes that pass the test, or null if none does.
     *
     * @param lackingRanks a node with room for this many is as good as any larger one
     */
    @Nullable
    Member best(Collection<Member> members, Predicate<Member> candidate, int lackingRanks) {
        Member best = null;
        for (Member member : members) {
            if ((best == null || compare(member, best, lackingRanks) < 0) && candidate.test(member)) best = member;
        }
        return best;
    }

    private int compare(Member one, Member other, int lackingRanks) {
        int ranks = Math.min(expectedRanks(one), lackingRanks);
        int otherRanks = Math.min(expectedRanks(other), lackingRanks);
        int order = Boolean.compare(ranks == 0, otherRanks == 0);
        if (order == 0 && ranks > 0 && lackingRanks > 1) order = compareUsers(one, other);
        if (order == 0) order = Integer.compare(otherRanks, ranks);
        // Of the nodes that were full, the one seen longest ago, so that every node's turn comes.
        if (order == 0) order = Long.compare(one.fullAtMillis(), other.fullAtMillis());
        if (order == 0) order = compareUsers(one, other);
        return order != 0 ? order : Long.compare(one.shuffle, other.shuffle);
    }

    private int compareUsers(Member one, Member other) {
        return Boolean.compare(one.isSubmitting(nowMillis), other.isSubmitting(nowMillis));
    }

    /** Spreads up to {@code ranks} over the holds: home, near, then as few nodes as possible, submitters' last. */
    Map<Claim, Integer> spread(List<Claim> claims, int ranks) {
        List<Claim> ordered = new ArrayList<>(claims);
        ordered.sort(Comparator.<Claim>comparingInt(claim -> fit.distance(claim.member))
                .thenComparing(claim -> claim.member, this::compareUsers)
                .thenComparingInt(claim -> -fit.heldRanks(claim))
                .thenComparing(claim -> claim.member.id));
        Map<Claim, Integer> spread = new LinkedHashMap<>();
        int left = ranks;
        for (Claim claim : ordered) {
            int here = Math.min(left, fit.heldRanks(claim));
            if (here > 0) spread.put(claim, here);
            left -= here;
        }
        return spread;
    }
}
