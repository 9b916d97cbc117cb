package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import potluck.core.job.Milestone;

/** Restarts agents under jobs that have journals, and leaves entries out to show that the checks can fail. */
class JournalCampaignTest {
    private static final int SEEDS = Boolean.getBoolean("potluck.full") ? 10_000 : 500;

    @Test
    void everyInvariantHoldsWhenJournalsDecideWhatComesBack() {
        assertThat(LongStream.rangeClosed(1, SEEDS)
                        .boxed()
                        .flatMap(seed -> Scenario.runWithJournals(seed, milestone -> true).jobs().stream())
                        .map(job -> job.state))
                .contains(SimulatedJob.State.DONE, SimulatedJob.State.ABANDONED);
    }

    @Test
    void catchesAJournalThatLacksTheEndOfTheRanks() {
        assertCaught("a job that has done its work is taken up", Milestone.RANKS_ENDED);
    }

    @Test
    void catchesAJournalThatLacksTheLaunch() {
        assertCaught("a job runs again that must not", Milestone.LAUNCHED);
    }

    @Test
    void catchesAJournalThatLacksARequeue() {
        assertCaught("a job that was put off is lost", Milestone.REQUEUED);
    }

    private static void assertCaught(String violation, Milestone leftOut) {
        SabotageTest.assertCaught(violation, seed -> Scenario.runWithJournals(seed, milestone -> milestone != leftOut));
    }
}
