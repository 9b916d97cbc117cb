package potluck.agent.doctor;

import java.time.Duration;
import java.util.Arrays;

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
    static double megaflops() {
        Workload workload = new Workload();
        workload.runFor(WARM_UP);
        return workload.runFor(TIMED);
    }

    private double runFor(Duration time) {
        long start = System.nanoTime();
        long rounds = 0;
        do {
            multiply();
            rounds++;
        } while (System.nanoTime() - start < time.toNanos());
        return rounds * 2000.0 * SIZE * SIZE * SIZE / (System.nanoTime() - start);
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
