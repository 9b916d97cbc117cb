package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.core.NodeId;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Limits;

/** Stories of where jobs go. */
class PlacementTest {
    private static final long HANGS = SimulatedJob.HANGS;

    private final SimulatedPool pool = SimulatedPool.withSeed(1)
            .node("ash", 2)
            .node("birch", 1)
            .node("cedar", 4)
            .node("elm", 2);

    @Test
    void fillsHomeAndThenAsFewNodesAsItCanAndAsksNoOthers() {
        var job = start("ash", pool.ranks(6).home("ash"));

        assertThat(job.ranksByNode()).containsExactly(Map.entry("ash", 2), Map.entry("cedar", 4));
        assertThat(job.messages).isEqualTo(4);
        assertThat(job.told).isEmpty();
    }

    @Test
    void leavesForLastTheNodesWhoseUsersSubmit() {
        var theirs = pool.submit("cedar", pool.ranks(1).on("ash"), 10);
        pool.runUntil(theirs::hasEnded);
        pool.runFor(100);

        assertThat(start("ash", pool.ranks(5).home("ash")).ranksByNode()).containsOnlyKeys("ash", "birch", "elm");
    }

    @Test
    void homeMayBeAnotherAgentOnTheSameMachine() {
        pool.node("student", 0);
        var first = start("birch", pool.ranks(1).home("birch"));
        var job = pool.submit("student", pool.ranks(3).home("birch"), HANGS);
        pool.runFor(1_000);
        assertThat(job.lastTold().describe()).contains("has 2 of 3 slots", "--anywhere");

        first.submitter.cancel(first);
        pool.runFor(50);
        assertThat(job.start.allotments().get(0)).isEqualTo(new Allotment(new NodeId("birch"), 1, 1));
    }

    @Test
    void nearNodeIsNotWaitedFor() {
        start("ash", pool.ranks(2).home("ash"));

        assertThat(start("ash", pool.ranks(4).near("ash")).ranksByNode()).containsOnlyKeys("cedar");
    }

    @Test
    void homeThatIsPausedOrTooSmallIsNotWaitedFor() {
        pool.node("ash").configure(2, false, Limits.NONE);

        assertThat(start("ash", pool.ranks(1).home("ash")).ranksByNode()).doesNotContainKey("ash");
        assertThat(start("birch", pool.ranks(1).cpusPerRank(2).home("birch")).ranksByNode())
                .doesNotContainKey("birch");
    }

    @Test
    void honoursRanksPerNodeAndCpusPerRank() {
        var job = start("ash", pool.ranks(3).ranksPerNode(1).cpusPerRank(2));

        assertThat(job.ranksByNode()).isEqualTo(Map.of("ash", 1, "cedar", 1, "elm", 1));
        assertThat(job.slots()).isEqualTo(6);
    }

    @Test
    void eachNodeFollowsThePoolWhileItWaits() {
        start("birch", pool.ranks(1).home("birch"));
        var job = pool.submit("ash", pool.ranks(1).eachNode().on("ash", "birch", "cedar", "fir"), HANGS);
        pool.runFor(500);
        pool.node("fir", 2);
        pool.node("birch").configure(1, false, Limits.NONE);
        pool.runFor(50);

        assertThat(job.ranksByNode()).isEqualTo(Map.of("ash", 1, "cedar", 1, "fir", 1));
    }

    @Test
    void rangeTakesWhatIsFree() {
        start("cedar", pool.ranks(3).home("cedar"));

        assertThat(start("ash", pool.ranks(2).upTo(16).waitMillis(0)).slots()).isEqualTo(6);
    }

    @Test
    void waitingRangeGetsEverySlotThatAJobFrees() {
        pool.submit("ash", pool.ranks(9), 1_000);
        pool.runFor(100);
        var range = pool.submit("birch", pool.ranks(1).upTo(16), HANGS);
        pool.runUntil(range::hasStarted);

        assertThat(range.slots()).isEqualTo(9);
    }

    @Test
    void staysInsideAGroupOnlyWhileItFitsThereNow() {
        DemandBuilder demand = pool.ranks(3).group("birch", "elm");

        assertThat(start("ash", demand).ranksByNode()).containsOnlyKeys("birch", "elm");
        assertThat(start("cedar", demand).ranksByNode()).containsOnlyKeys("cedar");
    }

    @Test
    void findsTheOneFreeNodeOfALargePool() {
        var large = SimulatedPool.withSeed(1).nodes(60, 1);
        large.submit("n0", large.ranks(59).excluding("n37"), HANGS);
        large.runFor(100);
        var job = large.submit("n1", large.ranks(1), 100);
        large.runUntil(job::hasStarted);

        assertThat(job.ranksByNode()).containsOnlyKeys("n37");
        assertThat(job.waitedMillis()).isLessThan(13_000);
    }

    @Test
    void newcomerToALargeFullPoolIsAskedAtOnce() {
        var large = SimulatedPool.withSeed(1).nodes(61, 1);
        large.node("n60").configure(1, false, Limits.NONE);
        large.submit("n0", large.ranks(60), HANGS);
        large.runFor(100);
        var job = large.submit("n1", large.ranks(1), 100);
        large.runFor(300);
        large.node("n60").configure(1, true, Limits.NONE);
        large.runFor(20);

        assertThat(job.ranksByNode()).containsOnlyKeys("n60");
    }

    private SimulatedJob start(String submitter, DemandBuilder demand) {
        var job = pool.submit(submitter, demand, HANGS);
        pool.runFor(150);
        assertThat(job.isRunning()).isTrue();
        return job;
    }
}
