package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.NodeId;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.Limits;
import potluck.core.reservation.WaitReason;

/** Stories of machines and links that fail. */
class FaultTest {
    private static final long HANGS = SimulatedJob.HANGS;

    private final SimulatedPool pool =
            SimulatedPool.withSeed(1).node("ash", 1).node("birch", 1).node("cedar", 1);

    @Test
    void retryRunsElsewhereOnlyAfterTheCutOffWorkerHasKilledItsRanks() {
        var job = runningOnAshAndBirch(1);
        long cutAtMillis = pool.nowMillis();
        pool.network.cut(new NodeId("birch"), new NodeId("ash"));

        pool.runUntil(() -> job.lost != null);
        assertThat(pool.nowMillis() - cutAtMillis).isBetween(6_500L, 8_500L);
        assertThat(job.lost.node().value()).isEqualTo("birch");

        pool.runUntil(() -> !job.start.attempt().equals(job.lost.attempt()));
        assertThat(job.told).extracting(WaitReason::kind).contains(WaitReason.Kind.OLD_ATTEMPT);
        assertThat(pool.node("birch").reservations().freeSlots()).isEqualTo(1);
        assertThat(job.ranksByNode()).containsOnlyKeys("ash", "cedar");
        assertThat(pool.nowMillis() - cutAtMillis).isLessThan(12_500);
    }

    @Test
    void retryAfterARevocationStartsAsSoonAsEveryNodeHasConfirmed() {
        var job = runningOnAshAndBirch(1);
        pool.node("birch").configure(1, false, Limits.NONE);
        pool.node("birch").deliver(new Event.Revoke(job.start.attempt(), "its volunteer took it back"));
        pool.runFor(100);

        assertThat(job.lost.reason()).isEqualTo("its volunteer took it back");
        assertThat(job.ranksByNode()).containsOnlyKeys("ash", "cedar");
    }

    @Test
    void slotsComeBackWithinTwelveSecondsOfTheSubmitterDying() {
        runningOnAshAndBirch(0);
        pool.node("ash").crash();

        pool.runFor(8_000);
        assertThat(pool.node("birch").reservations().freeSlots()).isZero();
        pool.runFor(2_500);
        assertThat(pool.node("birch").reservations().freeSlots()).isEqualTo(1);
    }

    @Test
    void restartedWorkerIsNoticedAtOnce() {
        var job = runningOnAshAndBirch(0);
        pool.node("birch").crash();
        pool.start(pool.node("birch"));
        pool.runFor(10);

        assertThat(job.lost)
                .isEqualTo(new Effect.Lost(job.start.attempt(), new NodeId("birch"), "its agent restarted"));
    }

    @Test
    void submitterThatSleptBlamesItself() {
        var job = runningOnAshAndBirch(0);
        pool.node("ash").sleep();
        pool.runFor(60_000);
        pool.node("ash").wake();
        pool.runToRest();

        assertThat(job.lost.node().value()).isEqualTo("ash");
        assertThat(job.lost.reason()).startsWith("it slept or stalled for ");
    }

    @Test
    void runningJobOutlastsAShortOutageAndAFalseHint() {
        var job = runningOnAshAndBirch(0);
        pool.network.cut(new NodeId("ash"), new NodeId("birch"));
        pool.node("ash").deliver(new Event.PeerDown(new NodeId("birch")));
        pool.node("birch").deliver(new Event.PeerDown(new NodeId("ash")));
        pool.runFor(6_000);
        pool.network.mendLinks();
        pool.runFor(30_000);

        assertThat(job.isRunning()).isTrue();
    }

    /** A circuit loses nothing in an outage, so the renewals of that time arrive late, and in order. */
    @Test
    void runningJobOutlastsRenewalsThatAreHeldUp() {
        var job = runningOnAshAndBirch(0);
        pool.network.set(new Network.Weather(2, 2, 0, 0, 0));
        pool.node("birch").sleep();
        pool.runFor(5_500);
        pool.node("birch").wake();
        pool.runFor(30_000);

        assertThat(job.lost).isNull();
        assertThat(job.isRunning()).isTrue();
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3})
    void jobStartsAndSurvivesOnASaturatedLink(long seed) {
        var slow = SimulatedPool.withSeed(seed).nodes(4, 1);
        slow.network.set(new Network.Weather(300, 1_200, 0.1, 0, 0));
        var job = slow.submit("n0", slow.ranks(4), 60_000);
        slow.runToRest();

        assertThat(job.state).isEqualTo(SimulatedJob.State.DONE);
        assertThat(job.waitedMillis()).isLessThan(30_000);
    }

    @Test
    void deadNodeBarelyDelaysAJobThatCanGoElsewhere() {
        pool.node("birch").crash();
        var job = pool.submit("ash", pool.ranks(2).home("ash").near("birch").waitMillis(0), 100);
        pool.runUntil(job::hasEnded);

        assertThat(job.ranksByNode()).containsOnlyKeys("ash", "cedar");
        assertThat(job.waitedMillis()).isBetween(190L, 250L);
    }

    @Test
    void nodeThatDiesBetweenHoldAndCommitDelaysAJobByUnderASecond() {
        var job = pool.submit("ash", pool.ranks(2).home("ash").near("birch"), 100);
        pool.runUntil(() -> pool.node("ash").reservations().freeSlots() == 0);
        pool.node("birch").crash();
        pool.runUntil(job::hasStarted);

        assertThat(job.ranksByNode()).containsOnlyKeys("ash", "cedar");
        assertThat(job.waitedMillis()).isBetween(500L, 1_000L);
    }

    @Test
    void jobThatNeedsASilentNodeLetsOthersPass() {
        pool.node("cedar").crash();
        var whole = pool.submit("ash", pool.ranks(3), 100);
        pool.runFor(100);
        var later = pool.submit("birch", pool.ranks(2), 100);
        pool.runUntil(later::hasEnded);
        pool.runFor(500);

        assertThat(later.waitedMillis()).isLessThan(4_500);
        assertThat(whole.lastTold().kind()).isEqualTo(WaitReason.Kind.NODE_UNAVAILABLE);
    }

    private SimulatedJob runningOnAshAndBirch(int retries) {
        var job = pool.submit("ash", pool.ranks(2).home("ash").near("birch"), HANGS, retries, 1);
        pool.runFor(2_500);
        assertThat(job.ranksByNode()).containsOnlyKeys("ash", "birch");
        return job;
    }
}
