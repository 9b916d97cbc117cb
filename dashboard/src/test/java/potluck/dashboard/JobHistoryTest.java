package potluck.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.dashboard.MadeUpPool.finished;
import static potluck.dashboard.MadeUpPool.running;
import static potluck.dashboard.MadeUpPool.waiting;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import potluck.coordinator.RecentJobs.Look;
import potluck.dashboard.PoolView.Job;
import potluck.protocol.local.JobSummary;

class JobHistoryTest {
    private final JobHistory history = new JobHistory();

    private List<Job> see(long now, JobSummary... jobs) {
        return history.update(new Look(List.of(jobs), Set.of(), Set.of(), Set.of()), now);
    }

    private static JobSummary ofPeer(String id) {
        return running(id, "birch", "./pi", 500, List.of());
    }

    @Test
    void peersJobHasItsTrueAgeAtFirstSightAndOutlivesItsListing() {
        assertThat(see(3000, ofPeer("a")).get(0).started()).isEqualTo(500L);
        assertThat(see(60_000))
                .singleElement()
                .extracting(Job::state, Job::submitted, Job::started, Job::lastSeen)
                .containsExactly("ended", 500L, 500L, 3000L);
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
                .containsExactly("running", 500L, first.mark());
    }

    @Test
    void peersJobThatWaitsAgainKeepsItsMarkAndIsTimedFromItsNextStart() {
        Integer mark = see(1000, ofPeer("a")).get(0).mark();
        for (int i = 0; i < 60; i++)
            assertThat(see(2000 + i, waiting("a", "birch", "./pi", "no slots"), ofPeer("other" + i)))
                    .filteredOn(job -> mark.equals(job.mark()))
                    .extracting(job -> job.id().value())
                    .containsExactly("a");
        assertThat(see(3000, running("a", "birch", "./pi", 2900, List.of())))
                .filteredOn(Job::isUnfinished)
                .singleElement()
                .extracting(Job::started, Job::mark)
                .containsExactly(2900L, mark);
    }

    @Test
    void peersJobThatRanAgainBetweenTwoLooksIsTimedFromThatStart() {
        see(1000, ofPeer("a"));
        assertThat(see(3000, MadeUpPool.again(running("a", "birch", "./pi", 2900, List.of()))))
                .singleElement()
                .extracting(Job::started, Job::restarts)
                .containsExactly(2900L, 1);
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
