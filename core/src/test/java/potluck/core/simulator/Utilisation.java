package potluck.core.simulator;

import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Measures how full a pool gets under mixed jobs, with and without their time limits. */
final class Utilisation {
    /**
     * What the pool did from the warm-up's end until the last submission.
     *
     * @param slotsInUse the share of slots under started jobs
     */
    record Result(double slotsInUse, long medianWaitMillis, long longestWaitMillis) {}

    private record Work(int ranks, long runMillis, long limitMillis) {
        static Work draw(SplittableRandom random) {
            int runMillis = random.nextInt(LEAST_RUN_MILLIS, MOST_RUN_MILLIS);
            long limitMillis = (long) (runMillis * random.nextDouble(1, MOST_LIMIT_PER_RUN));
            return new Work(JOB_RANKS[random.nextInt(JOB_RANKS.length)], runMillis, limitMillis);
        }

        long slotMillis() {
            return ranks * runMillis;
        }
    }

    private static final double LOAD = 0.95;
    private static final int[] NODE_SLOTS = {2, 4, 4, 8, 2};
    private static final int[] JOB_RANKS = {1, 2, 2, 4, 4, 4, 8, 16};
    private static final int LEAST_RUN_MILLIS = 10_000;
    private static final int MOST_RUN_MILLIS = 90_000;
    private static final double MOST_LIMIT_PER_RUN = 2;
    private static final long WARM_UP_MILLIS = 600_000;
    private static final int JOBS = 2_000;

    private Utilisation() {}

    public static void main(String[] args) {
        System.out.println("rank 0    nodes  time limits  slots in use  wait: median  longest");
        for (boolean home : new boolean[] {true, false}) {
            for (int nodes : new int[] {10, 30}) {
                for (boolean limits : new boolean[] {false, true}) {
                    Result result = measure(1, nodes, home, limits, JOBS);
                    System.out.printf(
                            Locale.ROOT,
                            "%-8s  %5d  %-11s  %11.1f%%  %10d s  %5d s%n",
                            home ? "at home" : "anywhere",
                            nodes,
                            limits ? "yes" : "no",
                            result.slotsInUse * 100,
                            result.medianWaitMillis / 1000,
                            result.longestWaitMillis / 1000);
                }
            }
        }
    }

    /** Jobs arrive at random, from random nodes. The same seed gives the same jobs with and without limits. */
    static Result measure(long seed, int nodes, boolean home, boolean limits, int jobs) {
        SimulatedPool pool = SimulatedPool.withSeed(seed);
        for (int i = 0; i < nodes; i++) pool.node("n" + i, NODE_SLOTS[i % NODE_SLOTS.length]);
        int slots = pool.nodes().stream().mapToInt(SimulatedNode::slots).sum();
        SplittableRandom random = pool.random.split();
        List<Work> measured =
                Stream.generate(() -> Work.draw(random)).limit(jobs).toList();
        // The period is cut to fit the work, since chance alone would move the load by several points.
        long periodMillis =
                (long) (measured.stream().mapToLong(Work::slotMillis).sum() / (slots * LOAD));
        List<Work> warmUp = Stream.generate(() -> Work.draw(random))
                .limit(jobs * WARM_UP_MILLIS / periodMillis)
                .toList();
        Consumer<Work> submit = work -> {
            String node = "n" + random.nextInt(nodes);
            DemandBuilder demand = pool.ranks(work.ranks).timeLimit(limits ? work.limitMillis : 0);
            pool.submit(node, home ? demand.home(node) : demand.near(node), work.runMillis);
        };
        for (Work work : warmUp) pool.timeline.after(random.nextLong(WARM_UP_MILLIS), () -> submit.accept(work));
        for (Work work : measured)
            pool.timeline.after(WARM_UP_MILLIS + random.nextLong(periodMillis), () -> submit.accept(work));
        pool.runFor(WARM_UP_MILLIS + periodMillis);
        return resultOf(pool, (double) slots * periodMillis);
    }

    /** A job that has not started counts as having waited until now. */
    private static Result resultOf(SimulatedPool pool, double slotMillis) {
        long nowMillis = pool.nowMillis();
        double used = 0;
        for (SimulatedJob job : pool.jobs()) {
            if (!job.hasStarted()) continue;
            long untilMillis = job.hasEnded() ? job.endedAtMillis : nowMillis;
            used += (double) job.slots() * Math.max(0, untilMillis - Math.max(job.startedAtMillis, WARM_UP_MILLIS));
        }
        long[] waits = pool.jobs().stream()
                .filter(job -> job.submittedAtMillis >= WARM_UP_MILLIS)
                .mapToLong(job -> job.hasStarted() ? job.waitedMillis() : nowMillis - job.submittedAtMillis)
                .sorted()
                .toArray();
        return new Result(used / slotMillis, waits[waits.length / 2], waits[waits.length - 1]);
    }
}
