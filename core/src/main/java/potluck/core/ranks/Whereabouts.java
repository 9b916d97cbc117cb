package potluck.core.ranks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import potluck.core.Failure;
import potluck.core.Quantities;
import potluck.core.ranks.RankState.Place;

/** Says where each rank was when its job ran out of time. */
public final class Whereabouts {
    private static final int MOST_PLACES = 8;
    private static final Duration LONG_WAIT = Duration.ofSeconds(1);

    private Whereabouts() {}

    /** Empty if no rank had begun its work with MPI. */
    public static Optional<Failure> explain(Failure outOfTime, List<RankState> ranks, Function<Place, String> where) {
        if (ranks.stream().allMatch(rank -> rank.totals() == null)) return Optional.empty();
        Map<String, List<RankState>> byPlace = new LinkedHashMap<>();
        ranks.forEach(rank -> byPlace.computeIfAbsent(placeOf(rank, where), any -> new ArrayList<>())
                .add(rank));
        List<String> lines = new ArrayList<>(List.of(outOfTime.cause()));
        byPlace.forEach((place, group) -> {
            if (lines.size() <= MOST_PLACES) lines.add(describe(place, group));
        });
        if (byPlace.size() > MOST_PLACES) lines.add("the others were elsewhere");
        // A verdict needs two looks, for which a short limit leaves no time.
        Optional<Failure> deadlock = DeadlockFinder.find(
                        ranks,
                        ranks.stream()
                                .filter(rank -> rank.phase() == RankState.Phase.FINALIZED
                                        || rank.nanosInCall() > LONG_WAIT.toNanos())
                                .map(RankState::rank)
                                .collect(Collectors.toSet()))
                .map(found -> found.explain(where));
        if (deadlock.isPresent())
            return deadlock.map(words -> new Failure(
                    outOfTime.problem(),
                    outOfTime.cause() + ", but it seems to have been in a " + words.problem() + "\n" + words.cause(),
                    words.remedy(),
                    outOfTime.status()));
        return Optional.of(new Failure(
                outOfTime.problem(),
                String.join("\n", lines),
                "if the ranks should have been done, look for a loop that does not end at those places;\n"
                        + "if there is only more work, try a smaller input, more ranks or a longer limit",
                outOfTime.status()));
    }

    private static String placeOf(RankState rank, Function<Place, String> where) {
        RankState.Call call = rank.call();
        if (rank.phase() == RankState.Phase.FINALIZED) return "past MPI_Finalize";
        if (rank.phase() == RankState.Phase.BEFORE_INIT) return "before MPI_Init";
        if (call == null || rank.phase() == RankState.Phase.STEPPED_ASIDE) return "not observed";
        return (rank.phase() == RankState.Phase.IN_MPI ? "in " : "computing, after ") + call.describe(where);
    }

    private static String describe(String place, List<RankState> group) {
        long seconds = Duration.ofNanos(
                        group.stream().mapToLong(RankState::nanosInCall).max().orElse(0))
                .toSeconds();
        List<Integer> peers = group.stream()
                .flatMap(rank -> rank.awaited().stream())
                .filter(each -> each.kind() != RankState.Kind.COLLECTIVE && each.peer() >= 0)
                .map(RankState.Operation::peer)
                .distinct()
                .toList();
        return RankLists.name(group.stream().map(RankState::rank).toList())
                + (group.size() == 1 ? " was " : " were ")
                + place
                + (seconds > 0 ? " for " + Quantities.format(Duration.ofSeconds(seconds)) : "")
                + (peers.isEmpty() ? "" : ", waiting for " + RankLists.name(peers));
    }
}
