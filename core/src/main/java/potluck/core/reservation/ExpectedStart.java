package potluck.core.reservation;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** When a waiting job will have enough to start, by the forecasts of the nodes that it is queued at. */
final class ExpectedStart {
    /** Before every time, so that nothing can be over by then. */
    static final long UNKNOWN = Long.MIN_VALUE;

    private record Gain(long atMillis, Claim claim, int ranks) {}

    private final Set<Claim> relied = new HashSet<>();
    private long atMillis = UNKNOWN;

    /** On the submitter's clock. */
    long atMillis() {
        return atMillis;
    }

    /** Whether the start would be later without that claim. */
    boolean reliesOn(Claim claim) {
        return relied.contains(claim);
    }

    /** If the forecasts no longer add up, the start is no sooner than was last expected, so that time stands. */
    void update(Collection<Claim> claims, Fit fit) {
        relied.clear();
        int ranks = 0;
        boolean hasHome = fit.home == null;
        for (Gain gain : gains(claims, fit)) {
            boolean atHome = gain.claim.member.equals(fit.home);
            if (!atHome && ranks >= fit.minRanks - (hasHome ? 0 : 1)) continue;
            relied.add(gain.claim);
            ranks += gain.ranks;
            hasHome |= atHome;
            if (hasHome && ranks >= fit.minRanks) {
                atMillis = gain.atMillis;
                return;
            }
        }
        relied.clear();
    }

    private static List<Gain> gains(Collection<Claim> claims, Fit fit) {
        List<Gain> gains = new ArrayList<>();
        for (Claim claim : claims) {
            int before = 0;
            for (Claim.Expected expected : claim.forecast()) {
                int ranks = fit.ranksIn(claim.member, expected.resources());
                if (ranks <= before) continue;
                gains.add(new Gain(expected.atMillis(), claim, ranks - before));
                before = ranks;
            }
        }
        gains.sort(Comparator.comparingLong(Gain::atMillis));
        return gains;
    }
}
