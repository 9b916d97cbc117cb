package potluck.core.allocation;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.core.allocation.TestJob.ASH;
import static potluck.core.allocation.TestJob.BIRCH;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.WaitStatus;

/** How an attempt ends: what it says of its results, and what it makes of a warning, an outage or a failed rank. */
class EndingTest {
    private static final AllocationEffect SAFE = new AllocationEffect.ResultsSafe();
    private static final int USR1 = 10;

    private static TestJob running(Work work) {
        return new TestJob(0, work).begin().reserve().prepare().startRanks();
    }

    private static Work patient() {
        return new Work(Work.Kind.LAUNCHED, 0, -1, 0, 120_000, Work.GRACE_MILLIS, false);
    }

    @Test
    void resultsAreSafeOnceEveryWorkersAreStoredAndDelivered() {
        TestJob job = TestJob.launched(0).succeed();
        job.tell(new AttemptEvent.ResultsStored(BIRCH));
        assertThat(job.collect().effects).contains(SAFE);
    }

    @Test
    void aStoppedJobWhoseWorkerIsSilentHasNoSafeResults() {
        TestJob job = TestJob.launched(0).startRanks();
        job.tell(new AllocationEvent.Stop(Outcome.SUSPENDED));
        job.tell(ASH, new StepReport.Drained());
        while (!job.effects.contains(new AllocationEffect.Deliver())) job.tick();
        job.tell(new AttemptEvent.Delivered());

        assertThat(job.outcome()).isEqualTo(Outcome.SUSPENDED);
        assertThat(job.effects).doesNotContain(SAFE);
    }

    @Test
    void resultsThatAreStoredButNotDeliveredAreNotSafe() {
        TestJob job = TestJob.launched(0).succeed();
        job.tell(new AttemptEvent.ResultsStored(BIRCH));
        job.tell(new AttemptEvent.Undelivered(Failure.cannot("no room", "", "")));
        assertThat(job.collect().effects).doesNotContain(SAFE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void workThatWasToldToSaveRunsAgainUnlessItIsComplete(boolean isComplete) {
        TestJob job = running(new Work(Work.Kind.LAUNCHED, 10_000, 5000, USR1, 0, Work.GRACE_MILLIS, false));
        while (!job.effects.contains(new AllocationEffect.TimeIsShort())) job.tick();
        if (isComplete) job.tell(new AttemptEvent.WorkComplete());
        job.succeed().collect();

        assertThat(job.allocation.isWaiting()).isNotEqualTo(isComplete);
        if (isComplete) assertThat(job.outcome()).isEqualTo(Outcome.SUCCESS);
    }

    @ParameterizedTest
    @CsvSource({"0, 30000", "12000, 2000", "10000, 1000"})
    void overtimeNeverStretchesThePolicysLimit(long policyMillis, long graceMillis) {
        TestJob job = new TestJob(0, new Work(Work.Kind.DIRECT, 10_000, -1, 0, 0, Work.LONGEST_GRACE_MILLIS, false));
        job.maxRunMillis = policyMillis;
        assertThat(job.begin().reserve().prepare().startRanks().tick())
                .contains(new AllocationEffect.EndStep(graceMillis));
    }

    @Test
    void ranksThatFailAloneEndNoOtherAndTheWorstCounts() {
        TestJob job = running(new Work(Work.Kind.DIRECT, 0, -1, 0, 0, Work.GRACE_MILLIS, true));
        job.tell(ASH, new StepReport.RankEnded(0, WaitStatus.exited(3)));
        assertThat(job.allocation.nextDeadlineMillis()).isEqualTo(Long.MAX_VALUE);

        job.end(0, WaitStatus.exited(3), WaitStatus.exited(7), WaitStatus.exited(5), WaitStatus.SUCCESS);
        assertThat(job.collect().outcome().status()).isEqualTo(7);
    }

    private static TestJob afterOutage() {
        TestJob job = running(patient());
        job.now = 60_000;
        job.tell(new AttemptEvent.Heard(BIRCH));
        return job;
    }

    @Test
    void aConnectionThatFailedInAnOutageLosesTheNodeInsteadOfHanging() {
        TestJob job = afterOutage();
        job.tell(new AttemptEvent.ConnectionFailed());

        assertThat(job.collect().outcome().failure().problem()).isEqualTo("lost the node birch");
        assertThat(job.effects).hasAtLeastOneElementOfType(AllocationEffect.CutOff.class);
    }

    @Test
    void aFailureIsTheOutagesOnlyIfItComesWithIt() {
        assertThat(afterOutage().end(1).collect().outcome().status()).isEqualTo(75);

        TestJob later = afterOutage();
        while (later.now < 70_000) {
            later.now += 1000;
            later.tell(new AttemptEvent.Heard(BIRCH));
        }
        assertThat(later.end(3, WaitStatus.exited(3)).collect().outcome().status())
                .isEqualTo(3);
    }

    @Test
    void aNodeThatLeavesAfterItsResultsMattersOnlyIfTheStepThenTurnsOutToHaveFailed() {
        for (WaitStatus last : List.of(WaitStatus.SUCCESS, WaitStatus.exited(3))) {
            TestJob job = TestJob.launched(0).end(0, WaitStatus.SUCCESS, WaitStatus.SUCCESS, WaitStatus.SUCCESS, last);
            job.tell(new AttemptEvent.WorkerDone(BIRCH));
            job.tell(new AttemptEvent.NodeLost(BIRCH, "it left"));
            assertThat(job.collect().outcome().status()).isEqualTo(last.succeeded() ? 0 : ExitStatus.TRY_AGAIN);
        }
    }

    @Test
    void workThatIsRecalledIsToldOnceToSaveItself() {
        TestJob job = running(new Work(Work.Kind.LAUNCHED, 0, 5000, USR1, 0, Work.GRACE_MILLIS, false));
        assertThat(job.tell(new AttemptEvent.Recalled(BIRCH, "its volunteer is back", 5000)))
                .containsOnlyOnce(new AllocationEffect.TimeIsShort());
    }
}
