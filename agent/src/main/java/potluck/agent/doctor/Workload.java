package potluck.agent.doctor;

import java.time.Duration;
import java.util.Arrays;
import potluck.platform.time.Clock;

/** The short computation of {@code --speed}: products of matrices that fit in any processor's cache. */
final class Workload {
    private static final int SIZE = 48;
    private static final Duration WARM_UP = Duration.ofMillis(250);
    private static final Duration TIMED = Duration.ofMillis(250);

    private final double[][] factor = new double[SIZE][SIZE];
    private final double[][] product = new double[SIZE][SIZE];

    private Workload() {
        for (double[] row : factor) Arrays.setAll(row, column -> 1.0 / (column + 1));
    }

    /** Millions of operations a second on one core, by the wall clock: a busy machine holds a job back too. */
    static double megaflops(Clock clock) {
        Workload workload = new Workload();
        workload.runFor(clock, WARM_UP);
        return workload.runFor(clock, TIMED);
    }

    private double runFor(Clock clock, Duration time) {
        long start = clock.nanos();
        long rounds = 0;
        do {
            multiply();
            rounds++;
        } while (clock.nanos() - start < time.toNanos());
        return rounds * 2000.0 * SIZE * SIZE * SIZE / (clock.nanos() - start);
    }

    private void multiply() {
        for (int row = 0; row < SIZE; row++) {
            for (int column = 0; column < SIZE; column++) product[row][column] = dot(factor[row], factor[column]);
        }
    }

    private static double dot(double[] one, double[] other) {
        double sum = 0;
        for (int i = 0; i < SIZE; i++) sum += one[i] * other[i];
        return sum;
    }
}
