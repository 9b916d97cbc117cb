package potluck.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.dashboard.MadeUpPool.finished;
import static potluck.dashboard.MadeUpPool.running;
import static potluck.dashboard.MadeUpPool.waiting;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import potluck.dashboard.PoolView.Job;
import potluck.protocol.local.JobSummary;

class JobHistoryTest {
    private final JobHistory history = new JobHistory();

    private List<Job> see(long now, JobSummary... jobs) {
        return history.update(List.of(jobs), Set.of(), "ash", now);
    }

    private static JobSummary ofPeer(String id) {
        return running(id, "birch", "./pi", 999_999_999, List.of());
    }

    @Test
    void peersJobIsTimedByOurClockAndOutlivesItsListing() {
        see(1000, waiting("a", "birch", "./pi", "no slots"));
        see(2000, ofPeer("a"));
        see(3000, ofPeer("a"));
        assertThat(see(60_000))
                .singleElement()
                .extracting(Job::state, Job::submitted, Job::started, Job::lastSeen)
                .containsExactly("ended", 1000L, 2000L, 3000L);
    }

    @Test
    void ageIsOnlyALowerBoundForJobsThatBeganUnwatched() {
        see(1000, ofPeer("early"));
        assertThat(see(2000, ofPeer("early"), ofPeer("watched")))
                .extracting(Job::seenLate)
                .containsExactly(true, false);
    }

    @Test
    void ownJobKeepsItsRecordedTimesAndOutcome() {
        assertThat(see(9000, finished("a", "ash", 1, 100, 200)))
                .singleElement()
                .extracting(Job::state, Job::started, Job::lastSeen)
                .containsExactly("failed", 100L, 200L);
    }

    @Test
    void jobWhoseNodeMissedOneAnswerGoesOnAsItWas() {
        Job first = see(1000, ofPeer("a")).get(0);
        see(2000);
        assertThat(see(3000, ofPeer("a")))
                .singleElement()
                .extracting(Job::state, Job::started, Job::mark)
                .containsExactly("running", 1000L, first.mark());
    }

    @Test
    void peersJobThatWaitsAgainIsTimedFromItsNextStart() {
        see(1000, ofPeer("a"));
        see(2000, waiting("a", "birch", "./pi", "no slots"));
        assertThat(see(3000, ofPeer("a")).get(0).started()).isEqualTo(3000L);
    }

    @Test
    void longJobNeverSharesItsColourWithTheShortOnesBesideIt() {
        for (int i = 0; i < 60; i++) {
            assertThat(see(i, ofPeer("long"), ofPeer("short" + i)).stream()
                            .filter(Job::isUnfinished)
                            .map(job -> job.mark() % 13))
                    .hasSize(2)
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void memoryIsBoundedInNumberAndAge() {
        JobSummary[] records = IntStream.range(0, 500)
                .mapToObj(i -> finished("j" + i, "ash", 0, i, i))
                .toArray(JobSummary[]::new);
        assertThat(see(1000, records)).hasSize(JobHistory.MAX_FINISHED).allMatch(job -> job.lastSeen() >= 300);
        assertThat(see(1000 + JobHistory.MEMORY.toMillis(), records)).isEmpty();
    }
}
