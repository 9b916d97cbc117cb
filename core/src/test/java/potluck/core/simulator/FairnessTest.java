package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.reservation.Limits;
import potluck.core.reservation.WaitReason;

/** Stories of jobs that compete. */
class FairnessTest {
    private static final long HANGS = SimulatedJob.HANGS;

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3})
    void oneSubmittersQueueKeepsThePoolFull(long seed) {
        var pool = SimulatedPool.withSeed(seed).nodes(8, 1);
        var jobs = submitMany(pool, 20, pool.ranks(4).near("n0"));
        pool.runToRest();

        // Ten rounds of two jobs, of a second each.
        assertThat(jobs).allMatch(job -> job.state == SimulatedJob.State.DONE && job.endedAtMillis < 10_400);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3})
    void thirtyQueuedJobsDelayAnotherSubmitterByOne(long seed) {
        var pool = SimulatedPool.withSeed(seed).nodes(4, 1);
        var queue = submitMany(pool, 30, pool.ranks(4).home("n0"));
        pool.runFor(2_500);

        var single = pool.submit("n1", pool.ranks(4).home("n1"), 1_000);
        pool.runToRest();

        assertThat(queue.stream()
                        .filter(job -> job.startedAtMillis > 2_500 && job.startedAtMillis < single.startedAtMillis))
                .hasSizeLessThanOrEqualTo(1);
        assertThat(single.state).isEqualTo(SimulatedJob.State.DONE);
    }

    @Test
    void queueOfLongJobsGathersNoEarlyStampsWhileItIsStuck() {
        var pool = SimulatedPool.withSeed(1).nodes(2, 1);
        for (int i = 0; i < 6; i++) pool.submit("n0", pool.ranks(2), 300_000);
        pool.runFor(290_000);

        var single = pool.submit("n1", pool.ranks(2), 1_000);
        pool.runUntil(single::hasStarted);

        assertThat(pool.jobs().stream().filter(SimulatedJob::hasStarted)).hasSizeLessThanOrEqualTo(3);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3})
    void streamOfShortJobsDoesNotStarveALargeOne(long seed) {
        var pool = SimulatedPool.withSeed(seed).nodes(4, 2);
        for (int i = 0; i < 200; i++) pool.submit("n" + (1 + i % 3), pool.ranks(1), 500 + 37 * (i % 11));
        pool.runFor(2_000);

        var large = pool.submit("n0", pool.ranks(2).ranksPerNode(1).cpusPerRank(2), 1_000);
        var whole = pool.submit("n0", pool.ranks(8), 1_000);
        pool.runUntil(whole::hasStarted);

        assertThat(large.waitedMillis()).isBetween(1L, 1_500L);
        assertThat(whole.waitedMillis()).isLessThan(4_000);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3})
    void fortyJobsSubmittedAtOnceAllFinishOnALossyNetwork(long seed) {
        var pool = SimulatedPool.withSeed(seed).nodes(4, 2);
        pool.network.set(new Network.Weather(1, 30, 0.1, 0.1, 0));
        for (int i = 0; i < 40; i++)
            pool.submit("n" + i % 4, pool.ranks(1 + i * 5 % 8).home("n" + i % 4), 300);
        pool.runToRest();

        assertThat(pool.jobs()).hasSize(40).allMatch(job -> job.state == SimulatedJob.State.DONE);
    }

    @Test
    void impossibleJobBlocksNobodyAndStartsWhenThePoolGrows() {
        var pool = SimulatedPool.withSeed(1).nodes(3, 1);
        var impossible = pool.submit("n0", pool.ranks(4).on("n0", "n1", "n2", "late"), 1_000);
        var own = pool.submit("n0", pool.ranks(2), 100);
        var other = pool.submit("n1", pool.ranks(1), 100);
        pool.runFor(1_000);

        assertThat(List.of(own, other)).allMatch(job -> job.hasEnded() && job.waitedMillis() < 50);
        pool.node("late", 1);
        pool.runFor(20);
        assertThat(impossible.isRunning()).isTrue();
    }

    @ParameterizedTest(name = "later job from {0}")
    @ValueSource(strings = {"n1", "n2"})
    void jobBehindAHungOneLetsLaterJobsPassAfterTwentySeconds(String laterSubmitter) {
        var pool = SimulatedPool.withSeed(1).nodes(4, 1);
        var hung = pool.submit("n0", pool.ranks(1).home("n0"), HANGS);
        var whole = pool.submit("n1", pool.ranks(4), 1_000);
        pool.runFor(1_000);

        var later = pool.submit(laterSubmitter, pool.ranks(3), 1_000);
        pool.runUntil(later::hasEnded);
        assertThat(later.startedAtMillis).isBetween(19_000L, 22_000L);

        // It is still behind the job that hangs, so it does not block the pool again.
        var next = pool.submit(laterSubmitter, pool.ranks(3), 1_000);
        pool.runUntil(next::hasEnded);
        assertThat(next.waitedMillis()).isLessThan(100);

        hung.submitter.cancel(hung);
        pool.runFor(100);
        assertThat(whole.isRunning()).isTrue();
    }

    @Test
    void jobHoldsItsSlotsAgainOnceOnlyLaterJobsAreInItsWayAndForLongerThanBefore() {
        var pool = SimulatedPool.withSeed(1).nodes(3, 1);
        var slow = pool.submit("n0", pool.ranks(1).home("n0"), 100_000);
        pool.runFor(500);
        pool.submit("n2", pool.ranks(3), 1_000);
        pool.runFor(30_000);
        pool.submit("n1", pool.ranks(1).home("n1"), HANGS);
        pool.runUntil(slow::hasEnded);
        pool.runFor(1_000);

        var later = pool.submit("n0", pool.ranks(1), 1_000);
        pool.runUntil(later::hasStarted);

        assertThat(later.waitedMillis()).isBetween(38_000L, 42_000L);
    }

    @Test
    void thePolicysLimitEndsAHungJobAndLetsTheOneBehindItStart() {
        var pool = SimulatedPool.withSeed(1).nodes(2, 1);
        pool.nodes().forEach(node -> node.configure(1, true, new Limits(0, 0, 120_000, 0, 0)));
        var hung = pool.submit("n0", pool.ranks(1).home("n0"), HANGS);
        var whole = pool.submit("n1", pool.ranks(2), 1_000);
        pool.runToRest();

        assertThat(hung.lost.reason()).isEqualTo("the pool allows a job to run for only 120 s");
        assertThat(whole.startedAtMillis).isBetween(120_000L, 130_000L);
    }

    @Test
    void submitterStaysWithinItsSlotLimitAcrossThePool() {
        var pool = SimulatedPool.withSeed(1).nodes(6, 1);
        pool.nodes().forEach(node -> node.configure(1, true, new Limits(0, 4, 0, 0, 0)));
        var first = pool.submit("n0", pool.ranks(3), 1_000);
        var second = pool.submit("n0", pool.ranks(2), 1_000);
        var range = pool.submit("n0", pool.ranks(1).upTo(6), 500);
        pool.runToRest();

        assertThat(second.lastTold().kind()).isEqualTo(WaitReason.Kind.SUBMITTER_LIMIT);
        assertThat(second.startedAtMillis).isGreaterThan(first.endedAtMillis);
        assertThat(range.slots()).isEqualTo(1);
    }

    @Test
    void jobThatWaitsForItsOwnMachineHoldsNoMoreThanItNeeds() {
        var pool = SimulatedPool.withSeed(1).node("ash", 1).node("birch", 4);
        pool.submit("ash", pool.ranks(1).home("ash"), HANGS);
        var waiting = pool.submit("ash", pool.ranks(2).home("ash"), 1_000);
        pool.runFor(1_000);

        var other = pool.submit("birch", pool.ranks(3).home("birch"), 1_000);
        pool.runFor(50);

        assertThat(other.isRunning()).isTrue();
        assertThat(waiting.told).extracting(WaitReason::kind).containsExactly(WaitReason.Kind.HOME_BUSY);
    }

    @ParameterizedTest(name = "running on {0}")
    @ValueSource(strings = {"n0", "n1"})
    void runningJobIsToldWhenAnotherSubmitterLacksItsSlots(String node) {
        var pool = SimulatedPool.withSeed(1).nodes(3, 2);
        var running = pool.submit("n0", pool.ranks(1).on(node), 10_000);
        pool.submit("n2", pool.ranks(1).on(node), 100);
        pool.runFor(1_000);
        pool.submit("n0", pool.ranks(2).on(node), 100);
        pool.runFor(2_000);
        assertThat(running.wanted)
                .as("after a job that had room, and its submitter's own")
                .isFalse();

        pool.submit("n2", pool.ranks(2).on(node), 100);
        pool.runFor(20);
        assertThat(running.wanted).isTrue();
        pool.runToRest();
    }

    @Test
    void runningJobIsToldWhenAnotherSubmitterLacksOnlyItsMemory() {
        var pool = SimulatedPool.withSeed(1).node("n0", 4, 8).node("n1", 0);
        var running = pool.submit("n0", pool.ranks(1).memoryPerRank(6), 10_000);
        pool.runFor(1_000);
        pool.submit("n1", pool.ranks(1).memoryPerRank(3), 100);
        pool.runFor(20);

        assertThat(running.wanted).isTrue();
        pool.runToRest();
    }

    @Test
    void jobThatStartsAheadOfAWaitingOneIsToldAtOnce() {
        var pool = SimulatedPool.withSeed(1).nodes(3, 1);
        pool.submit("n0", pool.ranks(3), 2_000);
        pool.runFor(500);
        var next = pool.submit("n1", pool.ranks(3), 10_000);
        pool.runFor(500);
        pool.submit("n2", pool.ranks(1), 100);
        pool.runUntil(next::hasStarted);

        assertThat(next.wanted).isTrue();
        pool.runToRest();
    }

    @Test
    void runningJobIsToldWithItsNextRenewalIfTheNewsIsLost() {
        var pool = SimulatedPool.withSeed(1).nodes(3, 1);
        var running = pool.submit("n0", pool.ranks(1).on("n1"), 10_000);
        pool.runFor(500);
        pool.network.cut(pool.node("n1").id, pool.node("n0").id);
        pool.submit("n2", pool.ranks(1).on("n1"), 100);
        pool.runFor(100);
        assertThat(running.wanted).isFalse();

        pool.network.mendLinks();
        pool.runFor(1_000);
        assertThat(running.wanted).isTrue();
        pool.runToRest();
    }

    @Test
    void jobThatGivesWayAndIsSubmittedAnewComesAfterTheOneThatWaited() {
        var pool = SimulatedPool.withSeed(1).nodes(3, 2);
        var running = pool.submit("n0", pool.ranks(6), HANGS);
        pool.runFor(1_000);
        var waiting = pool.submit("n1", pool.ranks(4).home("n1"), 1_000);
        pool.runUntil(() -> running.wanted);
        running.submitter.cancel(running);
        var rest = pool.submit("n0", pool.ranks(6), 1_000);
        pool.runToRest();

        assertThat(waiting.waitedMillis()).isLessThan(100);
        assertThat(rest.startedAtMillis).isGreaterThanOrEqualTo(waiting.endedAtMillis);
    }

    private static List<SimulatedJob> submitMany(SimulatedPool pool, int count, DemandBuilder demand) {
        return IntStream.range(0, count)
                .mapToObj(i -> pool.submit("n0", demand, 1_000))
                .toList();
    }
}
