package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.reservation.Limits;
import potluck.core.reservation.WaitReason;

/** Stories of jobs with time limits. */
class BackfillTest {
    private final SimulatedPool pool = SimulatedPool.withSeed(1).nodes(4, 1);

    @ParameterizedTest(name = "short job from {0}")
    @ValueSource(strings = {"n1", "n2"})
    void shortJobUsesSlotsHeldForALargeOne(String submitter) {
        var running = submit("n0", pool.ranks(1).home("n0").timeLimit(40_000), 40_000);
        var large = submit("n1", pool.ranks(4).home("n1"), 1_000);
        var brief = submit(submitter, pool.ranks(3).home(submitter).timeLimit(20_000), 20_000);
        pool.runToRest();

        assertThat(brief.waitedMillis()).isLessThan(50);
        assertThat(large.startedAtMillis - running.endedAtMillis).isLessThan(50);
    }

    @ParameterizedTest(name = "later jobs from {0}")
    @ValueSource(strings = {"n1", "n2"})
    void jobThatMightEndTooLateWaitsItsTurn(String submitter) {
        submit("n0", pool.ranks(1).home("n0").timeLimit(40_000), 40_000);
        var large = submit("n1", pool.ranks(4), 1_000);
        var tooLong = submit(submitter, pool.ranks(1).timeLimit(41_000), 1_000);
        var unlimited = submit(submitter, pool.ranks(1), 1_000);
        pool.runToRest();

        assertThat(List.of(tooLong, unlimited)).allMatch(job -> job.startedAtMillis >= large.endedAtMillis);
    }

    @Test
    void nothingIsLentWhileAJobWithoutALimitIsInTheWay() {
        submit("n0", pool.ranks(1).home("n0"), 15_000);
        var large = submit("n1", pool.ranks(4).timeLimit(1_000), 1_000);
        var brief = submit("n2", pool.ranks(1).timeLimit(1_000), 1_000);
        pool.runToRest();

        assertThat(brief.startedAtMillis).isGreaterThanOrEqualTo(large.endedAtMillis);
    }

    @Test
    void waitingJobStartsEarlyIfTheJobInItsWayEndsEarly() {
        var running = submit("n0", pool.ranks(2).home("n0").timeLimit(600_000), 10_000);
        var large = submit("n1", pool.ranks(4), 1_000);
        submit("n2", pool.ranks(3).timeLimit(60_000), 60_000);
        pool.runToRest();

        assertThat(large.startedAtMillis - running.endedAtMillis).isLessThan(50);
    }

    @Test
    void jobDoesNotYieldWhileThoseInItsWayAreWithinTheirLimits() {
        submit("n0", pool.ranks(1).home("n0").timeLimit(200_000), SimulatedJob.HANGS);
        submit("n1", pool.ranks(4), 1_000);
        var unlimited = submit("n2", pool.ranks(1), 1_000);
        pool.runUntil(unlimited::hasStarted);

        // The limit, its margin, and then the 20 s after which a job yields.
        assertThat(unlimited.startedAtMillis).isBetween(225_000L, 245_000L);
    }

    @Test
    void passingJobLeavesTheEarlierOneItsShareOfTheAllowance() {
        pool.nodes().forEach(node -> node.configure(1, true, new Limits(0, 4, 0, 0, 0)));
        submit("n0", pool.ranks(2).home("n0").timeLimit(40_000), 40_000);
        var large = submit("n1", pool.ranks(3), 1_000);
        var two = submit("n1", pool.ranks(2).timeLimit(5_000), 5_000);
        var one = submit("n1", pool.ranks(1).timeLimit(5_000), 5_000);
        pool.runToRest();

        assertThat(one.waitedMillis()).isLessThan(50);
        assertThat(two.startedAtMillis).isGreaterThan(large.startedAtMillis);
    }

    @Test
    void jobThatWaitsForItsHomeKeepsSlotsThatWillBeFreeRatherThanIdleOnes() {
        var atHome = submit("n0", pool.ranks(1).home("n0").timeLimit(40_000), 40_000);
        submit("n1", pool.ranks(2).on("n1", "n2").timeLimit(30_000), 30_000);
        var waiting = submit("n0", pool.ranks(3).home("n0"), 1_000);
        var endless = submit("n3", pool.ranks(1), 100_000);
        pool.runToRest();

        assertThat(endless.waitedMillis()).isLessThan(50);
        assertThat(waiting.startedAtMillis - atHome.endedAtMillis).isLessThan(50);
        assertThat(waiting.told).extracting(WaitReason::kind).containsOnly(WaitReason.Kind.HOME_BUSY);
    }

    private SimulatedJob submit(String node, DemandBuilder demand, long runMillis) {
        SimulatedJob job = pool.submit(node, demand, runMillis);
        pool.runFor(500);
        return job;
    }
}
