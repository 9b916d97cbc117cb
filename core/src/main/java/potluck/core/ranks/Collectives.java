package potluck.core.ranks;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import potluck.core.ranks.RankState.Collective;
import potluck.core.ranks.RankState.Communicator;
import potluck.core.ranks.RankState.Operation;

/** Compares the collective calls that the ranks of each communicator have made. */
final class Collectives {
    /** Two ranks' calls that should have been alike. */
    record Mismatch(int rank, Collective call, int otherRank, Collective otherCall) {}

    private record Made(int rank, Collective call) {}

    private final Map<Integer, Map<Integer, Communicator>> members = new HashMap<>();
    private final Map<Integer, Mismatch> mismatches = new HashMap<>();

    Collectives(List<RankState> ranks) {
        for (RankState rank : ranks) {
            for (Communicator its : Objects.requireNonNull(rank.messages()).communicators())
                members.computeIfAbsent(its.id(), id -> new TreeMap<>()).put(rank.rank(), its);
        }
        members.forEach(this::compare);
    }

    private void compare(int id, Map<Integer, Communicator> views) {
        Map<Integer, Made> firsts = new HashMap<>();
        views.forEach((rank, view) -> {
            for (Collective own : view.recent()) {
                Made first = firsts.computeIfAbsent(own.number(), number -> new Made(rank, own));
                if (first.call().call().name().equals(own.call().name())
                        && first.call().root() == own.root()) continue;
                mismatches.merge(
                        id,
                        new Mismatch(first.rank(), first.call(), rank, own),
                        (earlier, later) ->
                                later.call().number() - earlier.call().number() < 0 ? later : earlier);
            }
        });
    }

    /** The earliest of that communicator that is still known. */
    Optional<Mismatch> mismatchIn(int communicator) {
        return Optional.ofNullable(mismatches.get(communicator));
    }

    /** Whether all its ranks are among those that are compared. */
    boolean hasAllOf(int communicator) {
        Map<Integer, Communicator> views = members.getOrDefault(communicator, Map.of());
        return !views.isEmpty() && views.values().stream().allMatch(view -> view.size() == views.size());
    }

    /** The ranks that have not come to it. */
    List<Integer> absentFrom(Operation collective) {
        return members.getOrDefault(collective.communicator(), Map.of()).entrySet().stream()
                .filter(member -> member.getValue().collectives() - collective.number() <= 0)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The last one that some rank has made in the world, if another has not. */
    Optional<Mismatch> unevenEnd() {
        Map<Integer, Communicator> world = members.getOrDefault(RankState.WORLD, Map.of());
        Comparator<Map.Entry<Integer, Communicator>> byCount =
                Comparator.comparingInt(each -> each.getValue().collectives());
        if (world.isEmpty()) return Optional.empty();
        Map.Entry<Integer, Communicator> most = Collections.max(world.entrySet(), byCount);
        Map.Entry<Integer, Communicator> least = Collections.min(world.entrySet(), byCount);
        int number = least.getValue().collectives();
        Collective none =
                new Collective(number, new RankState.Call("MPI_Finalize", RankState.Place.UNKNOWN), RankState.NOBODY);
        return most.getValue().recent().stream()
                .filter(call -> call.number() == number)
                .findFirst()
                .map(call -> new Mismatch(most.getKey(), call, least.getKey(), none));
    }
}
