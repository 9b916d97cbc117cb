package potluck.core.reservation;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Which of a node's GPUs are promised to jobs, and which it keeps for its own. */
final class GpuNumbers {
    private final Set<Integer> taken = new HashSet<>();
    private Set<Integer> kept = Set.of();

    void keep(Set<Integer> indexes) {
        kept = Set.copyOf(indexes);
    }

    /** Of a node that has {@code count}, in the order in which they are given out. Its own jobs leave the lent ones for last. */
    List<Integer> free(int count, boolean isOwnJob) {
        return IntStream.range(0, count)
                .boxed()
                .filter(index -> !taken.contains(index) && (isOwnJob || !kept.contains(index)))
                .sorted(Comparator.comparing(index -> !kept.contains(index)))
                .toList();
    }

    boolean isAnyTaken(List<Integer> indexes) {
        return indexes.stream().anyMatch(taken::contains);
    }

    void take(List<Integer> indexes) {
        taken.addAll(indexes);
    }

    void giveBack(List<Integer> indexes) {
        indexes.forEach(taken::remove);
    }
}
