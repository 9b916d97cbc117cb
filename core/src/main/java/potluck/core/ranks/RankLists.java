package potluck.core.ranks;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Writes sets of ranks briefly. */
public final class RankLists {
    private static final int MAX_RANGES = 8;

    private RankLists() {}

    /** "rank 3", "ranks 0-2,7". */
    public static String name(Collection<Integer> ranks) {
        return (ranks.size() == 1 ? "rank " : "ranks ") + format(ranks);
    }

    /** "0-2,7". A long list is cut, and ends with the number of ranks. */
    public static String format(Collection<Integer> ranks) {
        List<Integer> sorted = ranks.stream().sorted().toList();
        List<String> ranges = new ArrayList<>();
        int first = 0;
        for (int i = 0; i < sorted.size(); i++) {
            if (i + 1 < sorted.size() && sorted.get(i + 1) == sorted.get(i) + 1) continue;
            ranges.add(sorted.get(first) + (i == first ? "" : "-" + sorted.get(i)));
            first = i + 1;
        }
        return ranges.size() <= MAX_RANGES
                ? String.join(",", ranges)
                : String.join(",", ranges.subList(0, MAX_RANGES)) + ",... (" + sorted.size() + " in all)";
    }
}
