package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.reservation.Limits;

/** Stories of a class: a job of 2 ranks hangs, a job of 8 waits for it, and the other 6 slots are idle. */
class YieldingTest {
    private static final long HANGS = SimulatedJob.HANGS;
    private static final long MAX_TIME_MILLIS = 600_000;
    /** The policy's limit, with the margins for clocks and for ending a job. */
    private static final long LONGEST_STAY_MILLIS = 635_000;

    private static SimulatedPool classroom(long seed, long maxTimeMillis) {
        var pool = SimulatedPool.withSeed(seed).nodes(4, 2);
        pool.nodes().forEach(node -> node.configure(2, true, new Limits(0, 0, maxTimeMillis, 0, 0)));
        return pool;
    }

    private static SimulatedJob submit(SimulatedPool pool, String node, DemandBuilder demand, long runMillis) {
        SimulatedJob job = pool.submit(node, demand.home(node), runMillis);
        pool.runFor(500);
        return job;
    }

    @ParameterizedTest(name = "--max-time {0}, the hung job's --time {1}, small job from {2}")
    @CsvSource({"600000, 0, n2", "600000, 0, n1", "600000, 600000, n2", "0, 0, n2", "0, 0, n1"})
    void smallJobGetsIdleSlotsWithinHalfAMinute(long maxTimeMillis, long limitMillis, String submitter) {
        var pool = classroom(1, maxTimeMillis);
        var hung = submit(pool, "n0", pool.ranks(2).timeLimit(limitMillis), HANGS);
        var large = submit(pool, "n1", pool.ranks(8), 1_000);

        var small = submit(pool, submitter, pool.ranks(2), 1_000);
        pool.runUntil(small::hasEnded);
        var next = submit(pool, submitter, pool.ranks(6), 1_000);
        pool.runUntil(next::hasEnded);
        hung.submitter.cancel(hung);
        pool.runFor(100);

        assertThat(small.waitedMillis()).isLessThan(22_000);
        assertThat(next.waitedMillis()).isLessThan(100);
        assertThat(large.isRunning()).isTrue();
    }

    @ParameterizedTest(name = "from {0}")
    @ValueSource(strings = {"n1", "n2"})
    void jobWithAShortLimitPassesAtOnceWhenOnlyThePolicyLimitsTheHungOne(String submitter) {
        var pool = classroom(1, MAX_TIME_MILLIS);
        submit(pool, "n0", pool.ranks(2), HANGS);
        submit(pool, "n1", pool.ranks(8), 1_000);

        var brief = submit(pool, submitter, pool.ranks(2).timeLimit(10_000), 1_000);
        pool.runToRest();

        assertThat(brief.waitedMillis()).isLessThan(100);
    }

    @Test
    void severalLargeJobsKeepNoIdleSlotsEither() {
        var pool = classroom(1, MAX_TIME_MILLIS);
        submit(pool, "n0", pool.ranks(2), HANGS);
        var first = submit(pool, "n1", pool.ranks(8), 1_000);
        pool.runFor(15_000);
        var second = submit(pool, "n2", pool.ranks(7), 1_000);

        var small = submit(pool, "n3", pool.ranks(2), 1_000);
        pool.runToRest();

        assertThat(small.waitedMillis()).isLessThan(22_000);
        assertThat(second.startedAtMillis).isGreaterThanOrEqualTo(first.endedAtMillis);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void largeJobStartsWithinOneLimitOfTheEarlierJobsEndHoweverManyPassIt(long seed) {
        var pool = classroom(seed, MAX_TIME_MILLIS);
        var hung = submit(pool, "n0", pool.ranks(2), HANGS);
        var large = submit(pool, "n1", pool.ranks(8), 1_000);

        List<SimulatedJob> small = keepSubmitting(pool, large, 6);

        assertThat(small.stream().filter(job -> job.hasStarted() && job.startedAtMillis < hung.endedAtMillis))
                .hasSizeGreaterThan(4);
        assertThat(large.startedAtMillis).isLessThan(hung.endedAtMillis + LONGEST_STAY_MILLIS);
        assertThat(large.waitedMillis()).isLessThan(2 * LONGEST_STAY_MILLIS);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3})
    void withoutAnyLimitALargeJobStillStartsAmongJobsThatEnd(long seed) {
        var pool = classroom(seed, 0);
        submit(pool, "n0", pool.ranks(2), 200_000);
        var large = submit(pool, "n1", pool.ranks(8), 1_000);

        keepSubmitting(pool, large, 0);

        // It keeps its slots for 40, 80 and 160 s, and between those times it waits for jobs of up to 90 s.
        assertThat(large.waitedMillis()).isLessThan(200_000 + 280_000 + 3 * 90_000);
    }

    /** Small jobs of up to 90 s, until {@code large} has started. One in {@code hangsOneIn} hangs, or none for 0. */
    private static List<SimulatedJob> keepSubmitting(SimulatedPool pool, SimulatedJob large, int hangsOneIn) {
        var random = pool.random.split();
        List<SimulatedJob> small = new ArrayList<>();
        while (!large.hasStarted() && pool.nowMillis() < 3 * LONGEST_STAY_MILLIS) {
            boolean hangs = hangsOneIn > 0 && small.size() % hangsOneIn == hangsOneIn - 1;
            String node = "n" + random.nextInt(2, 4);
            small.add(pool.submit(node, pool.ranks(random.nextInt(1, 3)), hangs ? HANGS : random.nextInt(90_000)));
            pool.runFor(10_000);
        }
        assertThat(large.hasStarted()).isTrue();
        return small;
    }

    @Test
    void waitingJobNamesTheJobInItsWay() {
        var pool = classroom(1, MAX_TIME_MILLIS);
        submit(pool, "n0", pool.ranks(2), HANGS);
        var large = submit(pool, "n1", pool.ranks(8), 1_000);
        var small = submit(pool, "n2", pool.ranks(2), 60_000);

        assertThat(large.lastTold().describe()).startsWith("has 6 of 8 slots").endsWith("job j0 of n0 is in its way");
        assertThat(small.lastTold().describe()).endsWith("job j1 of n1 waits ahead of it");

        pool.runFor(25_000);
        assertThat(large.lastTold().describe()).startsWith("has 4 of 8 slots").endsWith("job j0 of n0 is in its way");
    }

    @Test
    void jobThatIsTooLargeForThePoolDoesNotSayThatItHasTheSlotsOfOthers() {
        var pool = classroom(1, 0);
        submit(pool, "n0", pool.ranks(8), HANGS);

        var tooLarge = submit(pool, "n1", pool.ranks(9), 1_000);

        assertThat(tooLarge.lastTold().describe())
                .isEqualTo("needs 9 slots; the pool has only 8, so it starts when a volunteer joins");
    }
}
