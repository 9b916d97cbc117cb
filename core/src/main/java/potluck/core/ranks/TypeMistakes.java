package potluck.core.ranks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import potluck.core.ranks.RankChecks.Use;

/**
 * Finds receives of another type than was sent. No message says what its type was, so it goes by counts: a rank has received more messages of
 * one type in a channel than were sent there as that type, or as one that may stand for any.
 */
final class TypeMistakes {
    private static final String ANY = "";
    private static final int MOST_PLACES = 2;

    private record Way(int from, int to, int channel) {}

    private final Mistakes found;

    TypeMistakes(Mistakes found) {
        this.found = found;
    }

    void compare(List<RankState> ranks) {
        Map<Way, List<Use>> sends = new HashMap<>();
        Map<Way, List<Use>> receives = new TreeMap<>(
                Comparator.comparingInt(Way::to).thenComparingInt(Way::from).thenComparingInt(Way::channel));
        for (RankState rank : ranks) {
            RankChecks checks = Mistakes.checksOf(rank);
            for (Use use : checks.uses()) {
                if (use.kind() == RankState.Kind.RECEIVE)
                    receives.computeIfAbsent(new Way(use.peer(), rank.rank(), use.group()), any -> new ArrayList<>())
                            .add(use);
                else if (use.kind() == RankState.Kind.SEND && !checks.lacksMessages())
                    sends.computeIfAbsent(new Way(rank.rank(), use.peer(), use.group()), any -> new ArrayList<>())
                            .add(use);
            }
        }
        // A send is tallied only when its call returns, which may be after its message was received.
        for (RankState rank : ranks) {
            for (RankState.Channel channel :
                    Objects.requireNonNull(rank.messages()).channels()) {
                Way way = new Way(rank.rank(), channel.peer(), channel.index());
                if ((int) total(sends.getOrDefault(way, List.of())) != channel.sent()) sends.remove(way);
            }
        }
        receives.forEach((way, its) -> compare(way, sends.getOrDefault(way, List.of()), its));
    }

    private static String kindOf(Use use) {
        return Optional.ofNullable(use.type()).flatMap(RankChecks.Type::kind).orElse(ANY);
    }

    private static long total(List<Use> uses) {
        return uses.stream().mapToLong(Use::count).sum();
    }

    private static long count(List<Use> uses, String kind) {
        return uses.stream()
                .filter(use -> kindOf(use).equals(kind))
                .mapToLong(Use::count)
                .sum();
    }

    private void compare(Way way, List<Use> sends, List<Use> receives) {
        // Then some were sent in a way that is not observed.
        if (total(sends) < total(receives)) return;
        List<Use> tooMany = receives.stream()
                .filter(use -> !kindOf(use).equals(ANY)
                        && count(receives, kindOf(use)) > count(sends, kindOf(use)) + count(sends, ANY))
                .toList();
        List<Use> unmatched = sends.stream()
                .filter(use -> !kindOf(use).equals(ANY) && count(sends, kindOf(use)) > count(receives, kindOf(use)))
                .toList();
        if (tooMany.isEmpty() || unmatched.isEmpty()) return;
        found.add(
                Mistakes.Kind.TYPES,
                describe(tooMany),
                "rank " + way.to() + " received " + describe(tooMany) + ", where rank " + way.from() + " had sent "
                        + describe(unmatched));
    }

    private String describe(List<Use> uses) {
        return uses.stream()
                .map(use -> Objects.requireNonNull(use.type()).name() + " in " + found.name(use.call()))
                .distinct()
                .sorted()
                .limit(MOST_PLACES)
                .collect(Collectors.joining(" or "));
    }
}
