package potluck.core.ranks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import potluck.core.Text;
import potluck.core.ranks.RankChecks.Use;

/** Finds collective calls that differ between two ranks of a communicator, in their function, root or size. */
final class CollectiveMistakes {
    private record Signature(String function, int root, long bytes) {
        static Signature of(Use use) {
            return new Signature(use.call().name(), use.peer(), use.bytes());
        }
    }

    /** One rank's calls on one communicator, in the order of their first times. */
    private record Member(RankState rank, List<Use> uses) {
        boolean isWhole() {
            return rank.isFinalizing() && !Mistakes.checksOf(rank).lacksCollectives();
        }

        Map<Signature, Long> counts() {
            return uses.stream().collect(Collectors.groupingBy(Signature::of, Collectors.summingLong(Use::count)));
        }

        /** A call that it has made more often than {@code other}. */
        Optional<Use> surplusOver(Member other) {
            Map<Signature, Long> own = counts();
            Map<Signature, Long> theirs = other.counts();
            return uses.stream()
                    .filter(use -> own.getOrDefault(Signature.of(use), 0L) > theirs.getOrDefault(Signature.of(use), 0L))
                    .findFirst();
        }
    }

    private final Mistakes found;

    CollectiveMistakes(Mistakes found) {
        this.found = found;
    }

    void compare(List<RankState> ranks) {
        Map<Integer, List<Member>> byCommunicator = new LinkedHashMap<>();
        for (RankState rank : ranks) {
            Map<Integer, List<Use>> own = Mistakes.checksOf(rank).uses().stream()
                    .filter(use -> use.kind() == RankState.Kind.COLLECTIVE)
                    .sorted(Comparator.comparingInt(Use::first))
                    .collect(Collectors.groupingBy(Use::group));
            own.values().forEach(uses -> uses.forEach(use -> compareSides(rank, use)));
            own.putIfAbsent(RankState.WORLD, List.of());
            own.forEach((id, uses) ->
                    byCommunicator.computeIfAbsent(id, any -> new ArrayList<>()).add(new Member(rank, uses)));
        }
        for (List<Member> members : byCommunicator.values())
            members.stream().skip(1).forEach(other -> compare(members.get(0), other));
    }

    private void compareSides(RankState rank, Use use) {
        if (use.bytes() == use.otherBytes()) return;
        String call = found.name(use.call());
        found.add(
                Mistakes.Kind.COLLECTIVES,
                call,
                "rank " + rank.rank() + " called " + call + " to send " + Text.count(use.bytes(), "byte")
                        + " for each rank, and to receive " + use.otherBytes());
    }

    /** Only the first difference is named, since the later ones may follow from it. */
    private void compare(Member one, Member other) {
        for (Use use : one.uses()) {
            for (Use their : other.uses()) {
                if (!(use.covers(their.first()) || their.covers(use.first()))
                        || Signature.of(use).equals(Signature.of(their))) continue;
                add(one, use, other, their);
                return;
            }
        }
        if (!one.isWhole() || !other.isWhole()) return;
        Optional<Use> own = one.surplusOver(other);
        Optional<Use> their = other.surplusOver(one);
        if (own.isPresent() && their.isPresent()) add(one, own.get(), other, their.get());
        else if (own.isPresent()) addSurplus(one, own.get(), other);
        else their.ifPresent(use -> addSurplus(other, use, one));
    }

    private void addSurplus(Member one, Use use, Member other) {
        String call = found.name(use.call());
        found.add(
                Mistakes.Kind.COLLECTIVES,
                call,
                "rank " + one.rank().rank() + " called " + call + " more often than rank "
                        + other.rank().rank());
    }

    private void add(Member one, Use use, Member other, Use their) {
        found.add(
                Mistakes.Kind.COLLECTIVES,
                found.name(use.call()),
                "rank " + one.rank().rank() + " called " + describe(use, their) + " where rank "
                        + other.rank().rank() + " called " + describe(their, use));
    }

    private String describe(Use use, Use other) {
        String call = found.name(use.call());
        if (!use.call().name().equals(other.call().name())) return call;
        return call
                + (use.peer() != other.peer()
                        ? " with root " + use.peer()
                        : " with " + Text.count(use.bytes(), "byte"));
    }
}
