package potluck.core.simulator;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Demand;
import potluck.core.reservation.ResourceVector;
import potluck.core.reservation.Timing;

/**
 * One seed's pool without faults, in which a job waits for others that have time limits, while more jobs keep coming
 * than the pool can run. They must not delay it, and none of them may starve.
 */
final class Crowd {
    private static final int MOST_LIMIT_MILLIS = 30_000;
    private static final int ARRIVALS_MILLIS = 60_000;
    private static final int SETTLING_MILLIS = 500;

    private final SimulatedPool pool;
    private final SplittableRandom random;
    private final List<SimulatedNode> nodes;

    private Crowd(long seed, Stepper stepper) {
        pool = new SimulatedPool(seed, Timing.DEFAULT, stepper);
        random = pool.random.split();
        for (int i = random.nextInt(2, 7); i > 0; i--) pool.node("n" + i, random.nextInt(1, 5), random.nextInt(4, 13));
        nodes = List.copyOf(pool.nodes());
    }

    /** Returns how many later jobs started before the one that waited first. Throws as {@link Scenario} does. */
    static long run(long seed, Stepper stepper) {
        return new Crowd(seed, stepper).run();
    }

    private long run() {
        // These start at once or not at all, so that nothing is queued before the job that is watched.
        for (int i = 0; i < 4; i++) {
            submit(anyNode(), demand(random.nextInt(1, 3)).waitMillis(0), MOST_LIMIT_MILLIS);
            pool.runFor(SETTLING_MILLIS);
        }
        List<SimulatedJob> running =
                pool.jobs().stream().filter(SimulatedJob::isRunning).toList();
        SimulatedJob first = submitLarge();
        // Whoever has heard of its stamp comes after it.
        pool.announce(first.submitter);
        long dueMillis = expectedStartMillis(first.demand, running) + SETTLING_MILLIS;
        pool.timeline.after(
                dueMillis - pool.nowMillis(),
                () -> Invariants.require(first.hasStarted(), "later jobs put off a waiting job's start"));
        pool.runFor(SETTLING_MILLIS);
        for (int at = 0; at < ARRIVALS_MILLIS; at += random.nextInt(2_000)) {
            pool.timeline.after(at, () -> {
                if (random.nextInt(12) == 0) submitLarge();
                else
                    submit(anyNode(), demand(random.nextInt(1, 3)), random.nextInt(5) == 0 ? MOST_LIMIT_MILLIS : 5_000);
            });
        }
        watchOldest(first, pool.nowMillis());
        pool.runToRest();
        return pool.jobs().stream()
                .filter(job -> job.submittedAtMillis > first.submittedAtMillis
                        && job.hasStarted()
                        && job.startedAtMillis < first.startedAtMillis)
                .count();
    }

    /** Before the oldest waiting job come only those that run, and one job of each other submitter. */
    private void watchOldest(SimulatedJob before, long beforeSinceMillis) {
        SimulatedJob oldest = pool.jobs().stream()
                .filter(job -> job.state == SimulatedJob.State.WAITING && fits(job.demand, List.of()))
                .findFirst()
                .orElse(before);
        boolean waits = oldest.state == SimulatedJob.State.WAITING;
        if (!waits && pool.timeline.isEmpty()) return;
        long sinceMillis = oldest.equals(before) ? beforeSinceMillis : pool.nowMillis();
        Invariants.require(
                !waits || pool.nowMillis() - sinceMillis <= nodes.size() * longestStayMillis(MOST_LIMIT_MILLIS),
                "a job starves");
        pool.timeline.after(1_000, () -> watchOldest(oldest, sinceMillis));
    }

    private SimulatedJob submitLarge() {
        int slots = nodes.stream().mapToInt(SimulatedNode::slots).sum();
        while (true) {
            String node = anyNode();
            DemandBuilder demand = demand(random.nextInt(slots / 2, slots + 1));
            if (fits(demand.build(), List.of())) return submit(node, demand, MOST_LIMIT_MILLIS);
        }
    }

    private DemandBuilder demand(int ranks) {
        DemandBuilder demand = pool.ranks(ranks);
        if (random.nextInt(3) == 0) demand.memoryPerRank(random.nextInt(1, 3));
        if (random.nextInt(5) == 0) demand.memoryPerNode(random.nextInt(1, 3));
        if (random.nextInt(8) == 0) demand.wholeNodes();
        return demand;
    }

    private SimulatedJob submit(String node, DemandBuilder demand, int mostLimitMillis) {
        int limitMillis = random.nextInt(mostLimitMillis / 5, mostLimitMillis);
        if (random.nextBoolean()) demand.home(node);
        return pool.submit(
                node,
                demand.timeLimit(limitMillis),
                random.nextBoolean() ? limitMillis : random.nextInt(limitMillis / 2, limitMillis));
    }

    private String anyNode() {
        return nodes.get(random.nextInt(nodes.size())).id.value();
    }

    /** When the job would start if these ran to their limits and no other job came. */
    private long expectedStartMillis(Demand demand, List<SimulatedJob> running) {
        List<SimulatedJob> left = new ArrayList<>(running);
        left.sort(Comparator.comparingLong(this::latestEndMillis));
        long startMillis = pool.nowMillis();
        while (!fits(demand, left)) startMillis = latestEndMillis(left.remove(0));
        return startMillis;
    }

    private long latestEndMillis(SimulatedJob job) {
        return job.startedAtMillis + longestStayMillis(job.demand.runMillis());
    }

    /** The limit with the protocol's margin, on the slowest clock. */
    private long longestStayMillis(long limitMillis) {
        return (long) ((limitMillis * 1.05 + pool.timing.runGraceMillis()) / 0.98);
    }

    private boolean fits(Demand demand, List<SimulatedJob> running) {
        int ranks = 0;
        for (SimulatedNode node : nodes) {
            int slots = node.slots();
            long memoryBytes = node.settings().lent().memoryBytes();
            for (SimulatedJob job : running) {
                for (Allotment part : job.start.allotments()) {
                    if (!part.node().equals(node.id)) continue;
                    slots -= part.slots();
                    memoryBytes -= part.ranks() * job.demand.perRank().memoryBytes()
                            + job.demand.perNode().memoryBytes();
                }
            }
            int room = demand.wholeNodes() && slots < node.slots()
                    ? 0
                    : Invariants.room(demand, new ResourceVector(slots, memoryBytes, 0));
            if (room == 0 && node.id.equals(demand.home())) return false;
            ranks += room;
        }
        return ranks >= demand.minRanks();
    }
}
