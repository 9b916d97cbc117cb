package potluck.agent.doctor;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The best rate seen from each machine to each other, in Mbit/s. Machines are numbered by their place in a list. */
final class Rates {
    /** One direction between two machines. */
    record Route(int from, int to) {}

    /** The two things that a machine's link may be slow at. */
    enum Side {
        SENDS,
        RECEIVES;

        Route route(int machine, int other) {
            return this == SENDS ? new Route(machine, other) : new Route(other, machine);
        }
    }

    private final int size;
    private final Map<Route, Double> best = new LinkedHashMap<>();

    Rates(int size) {
        this.size = size;
    }

    /** Other traffic can only slow a measurement, so the best is the truest. One that failed counts as 0. */
    void add(Route route, double megabits) {
        best.merge(route, Double.isFinite(megabits) ? Math.max(0, megabits) : 0, Math::max);
    }

    Set<Route> measured() {
        return Collections.unmodifiableSet(best.keySet());
    }

    double of(Route route) {
        return best.getOrDefault(route, 0.0);
    }

    IntStream machines() {
        return IntStream.range(0, size);
    }

    /** The best that {@code machine} does with any other: a slow partner does not count against it. */
    double peak(int machine, Side side) {
        return machines()
                .mapToDouble(other -> of(side.route(machine, other)))
                .max()
                .orElse(0);
    }

    List<List<Double>> matrix() {
        return machines()
                .mapToObj(from -> machines()
                        .mapToObj(to -> Math.round(of(new Route(from, to)) * 10) / 10.0)
                        .toList())
                .toList();
    }
}
