package potluck.agent.doctor;

import java.util.stream.DoubleStream;

/** Compares a node's figure with those of the others. */
final class PeerComparison {
    /** Below this part of the usual figure, a node is slow. Noise stays above it, and half the rate below. */
    private static final double SLOW = 0.7;

    private PeerComparison() {}

    /** The median, or the higher of two, so that of two nodes the slower stands out. 0 if there are no figures. */
    static double usual(DoubleStream figures) {
        double[] sorted = figures.sorted().toArray();
        return sorted.length == 0 ? 0 : sorted[sorted.length / 2];
    }

    static boolean lags(double figure, double usual) {
        return figure < SLOW * usual;
    }
}
