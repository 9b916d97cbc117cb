package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.core.reservation.Limits;
import potluck.core.reservation.WaitReason;

/** Stories of jobs that ask for memory or whole nodes. */
class ResourcesTest {
    private static final long GB = 1L << 30;

    private final SimulatedPool pool =
            SimulatedPool.withSeed(1).node("ash", 4, 8 * GB).node("birch", 4, 5 * GB);

    @Test
    void memorySpreadsAJobThatSlotsWouldKeepOnOneNode() {
        var job = pool.submit(
                "ash", pool.ranks(4).home("ash").memoryPerRank(2 * GB).memoryPerNode(GB), 1_000);
        pool.runUntil(job::hasStarted);

        assertThat(job.ranksByNode()).isEqualTo(Map.of("ash", 3, "birch", 1));
        assertThat(pool.node("birch").reservations().free().memoryBytes()).isEqualTo(2 * GB);
    }

    @Test
    void jobWaitsForMemoryAndLaterJobsLeaveItWhatIsFree() {
        var first = pool.submit("ash", pool.ranks(1).on("ash").memoryPerNode(6 * GB), 5_000);
        var second = pool.submit("ash", pool.ranks(1).on("ash").memoryPerRank(8 * GB), 1_000);
        pool.runFor(500);
        pool.announce(pool.node("ash"));
        var third = pool.submit("birch", pool.ranks(1).on("ash").memoryPerRank(GB), 1_000);
        var modest = pool.submit("birch", pool.ranks(1).on("ash"), 1_000);
        pool.runFor(500);
        assertThat(second.lastTold().describe())
                .isEqualTo(
                        "has 0 of 1 slot; other jobs have the memory that it needs (8G for each rank); job j0 of ash is in its way");
        third.submitter.cancel(third);
        pool.runToRest();

        assertThat(third.hasStarted()).isFalse();
        assertThat(modest.endedAtMillis).isLessThan(first.endedAtMillis);
        assertThat(second.startedAtMillis).isGreaterThanOrEqualTo(first.endedAtMillis);
    }

    @Test
    void jobThatNoMemorySufficesForBlocksNobodyAndStartsWhenThePoolGrows() {
        var huge = pool.submit(
                "ash",
                pool.ranks(2).on("ash", "birch", "late").memoryPerRank(6 * GB).memoryPerNode(GB),
                1_000);
        var next = pool.submit("ash", pool.ranks(8), 100);
        pool.runFor(1_000);

        assertThat(next.hasEnded()).isTrue();
        assertThat(huge.lastTold().kind()).isEqualTo(WaitReason.Kind.POOL_TOO_SMALL);
        assertThat(huge.lastTold().describe())
                .isEqualTo("needs 2 slots; the nodes that it may use lend too little memory"
                        + " (6G for each rank and 1G on each node), so it starts when a volunteer joins");
        pool.node("late", 1, 7 * GB).runFor(20);
        assertThat(huge.isRunning()).isTrue();
    }

    @Test
    void absurdMemoryDoesNotOverflowIntoAFit() {
        var job = pool.submit(
                "ash",
                pool.ranks(2)
                        .memoryPerRank(Long.MAX_VALUE)
                        .memoryPerNode(Long.MAX_VALUE)
                        .waitMillis(0),
                1);
        pool.runFor(100);

        assertThat(job.state).isEqualTo(SimulatedJob.State.GAVE_UP);
    }

    @Test
    void wholeNodesWaitUntilEmptyAndThenKeepOthersOut() {
        var small = pool.submit("birch", pool.ranks(1).home("birch"), 2_000);
        var whole = pool.submit("ash", pool.ranks(5).home("ash").wholeNodes(), 2_000);
        pool.runUntil(whole::hasStarted);
        var later = pool.submit("birch", pool.ranks(1), 1_000);
        pool.runToRest();

        assertThat(whole.told.get(0).describe())
                .matches(
                        "has 4 of 5 slots; it needs nodes to itself, and other jobs are using them; job j0 of \\w+ is in its way");
        assertThat(whole.startedAtMillis).isGreaterThanOrEqualTo(small.endedAtMillis);
        assertThat(whole.ranksByNode()).isEqualTo(Map.of("ash", 4, "birch", 1));
        assertThat(whole.slots()).isEqualTo(8);
        assertThat(later.startedAtMillis).isGreaterThanOrEqualTo(whole.endedAtMillis);
    }

    @Test
    void wholeNodesCountInFullAgainstTheSubmittersLimit() {
        pool.node("cedar", 1);
        pool.nodes().forEach(node -> node.configure(node.slots(), true, new Limits(0, 5, 0, 0, 0)));
        var fits = pool.submit(
                "ash", pool.ranks(2).ranksPerNode(1).home("ash").near("birch").wholeNodes(), 1_000);
        var tooMany = pool.submit("birch", pool.ranks(6).wholeNodes().waitMillis(0), 1_000);
        var tooLarge = pool.submit(
                "birch", pool.ranks(5).excluding("cedar").wholeNodes().waitMillis(0), 1_000);
        pool.runToRest();

        assertThat(fits.ranksByNode()).isEqualTo(Map.of("ash", 1, "cedar", 1));
        assertThat(tooMany.lastTold().kind()).isEqualTo(WaitReason.Kind.OVER_SLOT_LIMIT);
        assertThat(tooLarge.lastTold().describe()).isEqualTo("needs 8 slots, but the pool allows one submitter only 5");
    }
}
