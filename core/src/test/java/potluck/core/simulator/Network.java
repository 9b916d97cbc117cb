package potluck.core.simulator;

import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
import potluck.core.NodeId;

/** Delays, loses, repeats and so reorders messages, and cuts links in one direction or both. */
final class Network {
    /**
     * How badly messages fare.
     *
     * @param straggling the share that is held up for as long as {@link #STRAGGLER_MILLIS}
     */
    record Weather(int leastMillis, int mostMillis, double loss, double duplication, double straggling) {
        static final Weather CALM = new Weather(1, 3, 0, 0, 0);
    }

    /** Longer than a lease, so that a message can outlive everything that it is about. */
    private static final int STRAGGLER_MILLIS = 15_000;

    private record Link(NodeId from, NodeId to) {}

    private final Timeline timeline;
    private final SplittableRandom random;
    private final Set<Link> cut = new HashSet<>();
    private Weather weather = Weather.CALM;

    Network(Timeline timeline, SplittableRandom random) {
        this.timeline = timeline;
        this.random = random;
    }

    void set(Weather newWeather) {
        weather = newWeather;
    }

    void cut(NodeId from, NodeId to) {
        cut.add(new Link(from, to));
    }

    void mendLinks() {
        cut.clear();
    }

    void carry(NodeId from, NodeId to, Runnable delivery) {
        if ((!cut.isEmpty() && cut.contains(new Link(from, to))) || random.nextDouble() < weather.loss) return;
        do {
            int mostMillis = random.nextDouble() < weather.straggling ? STRAGGLER_MILLIS : weather.mostMillis;
            timeline.after(random.nextInt(weather.leastMillis, mostMillis + 1), delivery);
        } while (random.nextDouble() < weather.duplication);
    }
}
