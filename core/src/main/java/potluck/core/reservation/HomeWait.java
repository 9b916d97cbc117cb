package potluck.core.reservation;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a job keeps elsewhere while it waits for its home node, if time limits tell when that will have room. Slots
 * that come free by then serve it as well as those that are idle now, so it keeps the former and lets the latter go.
 */
final class HomeWait {
    private record Source(Claim claim, int ranksNow, int ranksThen) {
        double idleShare() {
            return (double) ranksNow / ranksThen;
        }
    }

    private final Fit fit;
    private final Map<Claim, ResourceVector> chosen = new LinkedHashMap<>();
    private boolean keepsIdleSlots;

    private HomeWait(Fit fit) {
        this.fit = fit;
    }

    /** Null unless the home node's time is known and still to come, and the other claims will be enough by then. */
    static @Nullable HomeWait of(Claim home, List<Claim> claims, Fit fit, long nowMillis) {
        for (Claim.Expected expected : home.forecast()) {
            int ranks = fit.ranksIn(home.member, expected.resources());
            if (ranks == 0) continue;
            if (expected.atMillis() <= nowMillis) return null;
            HomeWait wait = new HomeWait(fit);
            List<Claim> others = new ArrayList<>(claims);
            others.remove(home);
            return wait.choose(others, fit.minRanks - ranks, expected.atMillis()) ? wait : null;
        }
        return null;
    }

    private boolean choose(List<Claim> claims, int ranks, long byMillis) {
        List<Source> sources = new ArrayList<>();
        for (Claim claim : claims) {
            int ranksThen = 0;
            for (Claim.Expected expected : claim.forecast()) {
                if (expected.atMillis() <= byMillis) ranksThen = fit.ranksIn(claim.member, expected.resources());
            }
            if (ranksThen > 0) sources.add(new Source(claim, Math.min(fit.heldRanks(claim), ranksThen), ranksThen));
        }
        sources.sort(Comparator.comparingDouble(Source::idleShare));
        int lacking = ranks;
        for (Source source : sources) {
            if (lacking <= 0) break;
            chosen.put(source.claim, fit.resourcesFor(source.claim.member, Math.min(lacking, source.ranksThen)));
            keepsIdleSlots |= source.ranksNow > 0;
            lacking -= source.ranksThen;
        }
        return lacking <= 0;
    }

    /** Whether other nodes might spare the pool something. */
    boolean keepsIdleSlots() {
        return keepsIdleSlots;
    }

    /** Nothing is let go until the nodes that take its place have confirmed that they keep theirs. */
    boolean isConfirmed() {
        return chosen.entrySet().stream()
                .allMatch(each -> each.getKey().exchange.isAnswered()
                        && each.getKey().keeps().covers(each.getValue()));
    }

    /** What the job relies on at that node. */
    ResourceVector partOf(Claim claim) {
        return chosen.getOrDefault(claim, ResourceVector.NONE);
    }
}
