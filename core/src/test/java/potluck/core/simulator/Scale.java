package potluck.core.simulator;

import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Measures what a job costs in pools of different sizes, under the same load for each slot. */
final class Scale {
    /**
     * What the jobs submitted after the warm-up met with.
     *
     * @param slotsInUse the share of slots under started jobs, from the warm-up's end until the last submission
     */
    record Result(
            int jobs,
            double messagesPerJob,
            double nodesPerJob,
            long medianWaitMillis,
            long p95WaitMillis,
            double slotsInUse) {}

    private static final int[] NODE_SLOTS = {2, 4, 4, 8, 2};
    private static final int[] JOB_RANKS = {1, 2, 2, 4, 4, 4, 8, 16};
    private static final int LEAST_RUN_MILLIS = 1_000;
    private static final int MOST_RUN_MILLIS = 9_000;
    private static final long WARM_UP_MILLIS = 20_000;

    private Scale() {}

    public static void main(String[] args) {
        System.out.println(
                "rank 0    load  nodes   jobs  messages/job  nodes/job  reserve: median      p95  slots in use");
        for (boolean home : new boolean[] {false, true}) {
            for (double load : new double[] {0.3, 0.6, 0.85}) {
                for (int nodes : new int[] {10, 100, 1_000}) {
                    Result result = measure(nodes, load, home, 5_000);
                    System.out.printf(
                            Locale.ROOT,
                            "%-8s  %3.0f%%  %5d  %5d  %12.1f  %9.2f  %12d ms  %5d ms  %10.1f%%%n",
                            home ? "at home" : "anywhere",
                            load * 100,
                            nodes,
                            result.jobs,
                            result.messagesPerJob,
                            result.nodesPerJob,
                            result.medianWaitMillis,
                            result.p95WaitMillis,
                            result.slotsInUse * 100);
                }
            }
        }
    }

    /** Jobs arrive at random, from random nodes, at a rate that would keep {@code load} of the slots in use. */
    static Result measure(int nodes, double load, boolean home, int jobs) {
        SimulatedPool pool = SimulatedPool.withSeed(1);
        for (int i = 0; i < nodes; i++) pool.node("n" + i, NODE_SLOTS[i % NODE_SLOTS.length]);
        int slots = pool.nodes().stream().mapToInt(node -> node.slots()).sum();
        double jobSlotMillis =
                IntStream.of(JOB_RANKS).average().orElseThrow() * (LEAST_RUN_MILLIS + MOST_RUN_MILLIS) / 2;
        double gapMillis = jobSlotMillis / (slots * load);
        long endMillis = WARM_UP_MILLIS + (long) (jobs * gapMillis);
        SplittableRandom random = pool.random.split();
        for (double at = 0; at < endMillis; at += gapMillis * random.nextExponential()) {
            pool.timeline.after((long) at, () -> {
                String node = "n" + random.nextInt(nodes);
                DemandBuilder demand = pool.ranks(JOB_RANKS[random.nextInt(JOB_RANKS.length)]);
                pool.submit(
                        node,
                        home ? demand.home(node) : demand.near(node),
                        random.nextInt(LEAST_RUN_MILLIS, MOST_RUN_MILLIS));
            });
        }
        pool.runFor(endMillis);
        pool.runToRest();

        List<SimulatedJob> measured = pool.jobs().stream()
                .filter(job -> job.submittedAtMillis >= WARM_UP_MILLIS)
                .toList();
        long[] waits =
                measured.stream().mapToLong(SimulatedJob::waitedMillis).sorted().toArray();
        double usedSlotMillis = pool.jobs().stream()
                .mapToLong(job -> job.slots()
                        * Math.max(
                                0,
                                Math.min(job.endedAtMillis, endMillis) - Math.max(job.startedAtMillis, WARM_UP_MILLIS)))
                .sum();
        return new Result(
                measured.size(),
                measured.stream().mapToInt(job -> job.messages).average().orElseThrow(),
                measured.stream()
                        .mapToInt(job -> job.start.allotments().size())
                        .average()
                        .orElseThrow(),
                waits[waits.length / 2],
                waits[waits.length * 95 / 100],
                usedSlotMillis / slots / (endMillis - WARM_UP_MILLIS));
    }
}
