package potluck.e2e;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** Draws rows of values, one from each factor, until every two values of different factors have met in some row. */
final class Pairs {
    private static final int CANDIDATES = 50;

    private Pairs() {}

    static <T> List<List<T>> covering(List<List<T>> factors, long seed) {
        Random random = new Random(seed);
        Set<List<T>> unmet = new HashSet<>();
        for (int one = 0; one < factors.size(); one++)
            for (List<T> others : factors.subList(one + 1, factors.size()))
                for (T value : factors.get(one)) others.forEach(other -> unmet.add(List.of(value, other)));
        List<List<T>> rows = new ArrayList<>();
        while (!unmet.isEmpty()) {
            List<T> best = Stream.generate(() -> factors.stream()
                            .map(values -> values.get(random.nextInt(values.size())))
                            .toList())
                    .limit(CANDIDATES)
                    .max(Comparator.comparingLong(
                            row -> in(row).stream().filter(unmet::contains).count()))
                    .orElseThrow();
            if (unmet.removeAll(in(best))) rows.add(best);
        }
        return rows;
    }

    private static <T> Set<List<T>> in(List<T> row) {
        Set<List<T>> pairs = new HashSet<>();
        for (int one = 0; one < row.size(); one++)
            for (T other : row.subList(one + 1, row.size())) pairs.add(List.of(row.get(one), other));
        return pairs;
    }
}
