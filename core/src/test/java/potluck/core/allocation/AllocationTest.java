package potluck.core.allocation;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.core.allocation.TestJob.ASH;
import static potluck.core.allocation.TestJob.BIRCH;

import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.core.Failure;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Event;

class AllocationTest {
    private static final AllocationEffect RELEASE = new AllocationEffect.Reserve(new Event.Finish(TestJob.ID));
    private static final AttemptEvent BIRCH_LOST = new AttemptEvent.NodeLost(BIRCH, "its cable was pulled");
    private static final AllocationEvent CANCEL = new AllocationEvent.Stop(Outcome.cancelled("it was interrupted"));

    private static AllocationEffect retry(TestJob job, boolean clean) {
        return new AllocationEffect.Reserve(new Event.Retry(TestJob.ID, job.demand(), clean));
    }

    @Test
    void aRunIsOneStep() {
        TestJob job = TestJob.launched(0).succeed().collect();

        assertThat(job.effects)
                .containsExactly(
                        new AllocationEffect.Reserve(new Event.Submit(TestJob.ID, job.demand())),
                        new AllocationEffect.Prepare(job.attempt),
                        new AllocationEffect.Prepared(),
                        new AllocationEffect.Launch(),
                        new AllocationEffect.Launched(),
                        new AllocationEffect.EndStep(0),
                        new AllocationEffect.Collect(),
                        RELEASE,
                        new AllocationEffect.Deliver(),
                        new AllocationEffect.Close(false),
                        new AllocationEffect.Ended(Outcome.SUCCESS));
    }

    @Test
    void theTimeLimitHoldsWhileANewAgentWaitsForAWorker() {
        TestJob job = new TestJob(0, new Work(Work.Kind.LAUNCHED, 100_000, -1, 0, 600_000, Work.GRACE_MILLIS, false));
        job.tell(new AllocationEvent.TakeUp(job.attempt, List.of(), 30_000));
        job.reserve().tell(new AttemptEvent.Ordered());

        job.tick();

        assertThat(job.now).isEqualTo(70_000);
        assertThat(job.outcome().status()).isEqualTo(124);
    }

    @Test
    void aWaitingJobHasNoTimerAndEndsAtOnceWhenCancelled() {
        TestJob job = new TestJob(0, 1000).begin();
        assertThat(job.allocation.nextDeadlineMillis()).isEqualTo(Long.MAX_VALUE);

        assertThat(job.tell(CANCEL)).hasSize(2).startsWith(RELEASE);
        assertThat(job.outcome().status()).isEqualTo(130);
        assertThat(job.tell(new AllocationEvent.Reserved(job.attempt, TestJob.RANKS, 0)))
                .isEmpty();
    }

    @Test
    void heldSlotsAreKeptUntilTheSubmitterSaysThatTheLastStepHasBeen() {
        TestJob job = new TestJob(0, new Work(Work.Kind.HOLDING, 0, -1))
                .begin()
                .reserve()
                .prepare();
        StepEvent finished = new StepEvent.Finished(Outcome.exited("the script", 3));

        assertThat(job.allocation.nextDeadlineMillis()).isEqualTo(Long.MAX_VALUE);
        assertThat(job.tell(TestJob.BIRCH, finished)).isEmpty();
        assertThat(job.tell(TestJob.ASH, finished))
                .containsExactly(new AllocationEffect.EndStep(0), new AllocationEffect.Collect(), RELEASE);
        assertThat(job.collect().outcome().status()).isEqualTo(3);
    }

    @Test
    void aScriptThatGoesOnAfterItsNodeWasLostIsNoSuccess() {
        TestJob job = new TestJob(0, new Work(Work.Kind.HOLDING, 0, -1))
                .begin()
                .reserve()
                .prepare();
        job.tell(BIRCH_LOST);
        job.tell(TestJob.ASH, new StepEvent.Finished(Outcome.SUCCESS));

        assertThat(job.collect().outcome().status()).isEqualTo(75);
    }

    @Test
    void theWarningComesOnceBeforeTheLimit() {
        TestJob job = new TestJob(0, new Work(Work.Kind.DIRECT, 5000, 2000))
                .begin()
                .reserve()
                .prepare()
                .startRanks();

        assertThat(job.tick()).containsExactly(new AllocationEffect.TimeIsShort());
        assertThat(job.now).isEqualTo(3000);
        job.tell(new AttemptEvent.Heard(TestJob.BIRCH));
        assertThat(job.tick()).containsExactly(new AllocationEffect.EndStep(1000), new AllocationEffect.Collect());
        assertThat(job.now).isEqualTo(5000);
    }

    @Test
    void cancelledRanksKeepTheirSlotsForTheirGraceButNotForAReader() {
        TestJob job = TestJob.launched(0).startRanks();

        assertThat(job.tell(CANCEL))
                .containsExactly(new AllocationEffect.EndStep(1000), new AllocationEffect.Collect());
        assertThat(job.tick()).containsExactly(RELEASE);
        assertThat(job.now).isEqualTo(1000);
    }

    @Test
    void theUsersTimeCountsFromTheLaunchAndThePolicysFromTheCommit() {
        TestJob own = new TestJob(0, 2000).begin().reserve();
        own.now = 700;
        own.prepare().startRanks().tick();
        TestJob policy = new TestJob(0, 2000).begin();
        policy.maxRunMillis = 2500;
        policy.reserve().now = 700;
        policy.prepare().startRanks().tick();

        assertThat(own.now).isEqualTo(2700);
        assertThat(own.collect().outcome().failure().cause()).isEqualTo("--time allows 2s");
        assertThat(policy.now).isEqualTo(2500);
        assertThat(policy.collect().outcome().failure().cause()).isEqualTo("the pool's policy allows 2s500ms");
    }

    @Test
    void aLostNodeEndsTheJobWithItsName() {
        TestJob job = TestJob.launched(0).startRanks();
        job.tell(BIRCH_LOST);

        assertThat(job.collect().outcome().status()).isEqualTo(75);
        assertThat(job.outcome().failure().render()).contains("lost the node birch", "its cable was pulled");
    }

    @Test
    void aSubmitterThatHearsNobodyBlamesItself() {
        TestJob job = TestJob.launched(0).startRanks();
        job.machinesOutOfReach = 2;
        job.tell(BIRCH_LOST);
        assertThat(job.collect().outcome().status()).isEqualTo(75);
        assertThat(job.outcome().failure().render())
                .contains("this machine lost its network")
                .doesNotContain("birch");
    }

    @Test
    void inAPoolOfTwoEitherMayBeAtFault() {
        TestJob job = TestJob.launched(0).startRanks();
        job.machinesOutOfReach = 1;
        job.tell(BIRCH_LOST);
        assertThat(job.collect().outcome().failure().render())
                .contains("lost the node birch", "may also be this machine");
    }

    @Test
    void aRetryKeepsItsPlaceAndIgnoresTheOldAttempt() {
        TestJob job = TestJob.launched(1).startRanks();
        Attempt first = job.attempt;
        job.tell(BIRCH_LOST);
        job.collect();
        assertThat(job.effects).endsWith(retry(job, false)).doesNotContain(RELEASE);
        assertThat(job.leftOut).containsExactly(BIRCH);

        job.reserve().prepare();
        assertThat(job.tell(new AllocationEvent.During(first, BIRCH_LOST))).isEmpty();
        assertThat(job.succeed().collect().outcome()).isEqualTo(Outcome.SUCCESS);
    }

    @Test
    void aJobThatHasSpentItsInputIsNotRunAgain() {
        TestJob job = TestJob.launched(1).startRanks();
        job.tell(new AllocationEvent.InputSpent());
        job.tell(BIRCH_LOST);

        assertThat(job.collect().outcome().status()).isEqualTo(75);
        assertThat(job.effects).hasAtLeastOneElementOfType(AllocationEffect.Warn.class);
    }

    @Test
    void aFinishedJobDoesNotRunAgainWhenANodeLeavesAfterDelivering() {
        TestJob job = TestJob.launched(1).succeed();
        job.tell(new AttemptEvent.WorkerDone(BIRCH));
        job.tell(BIRCH_LOST);

        assertThat(job.collect().outcome()).isEqualTo(Outcome.SUCCESS);
    }

    @Test
    void aWorkerThatFallsSilentBeforeItsResultsIsLost() {
        TestJob job = TestJob.launched(0).succeed().drain();
        job.now = 5000;
        job.tell(new AttemptEvent.Heard(BIRCH));

        assertThat(job.tick()).containsExactly(new AllocationEffect.Disconnect(BIRCH), new AllocationEffect.Deliver());
        assertThat(job.now).isEqualTo(14_000);
        job.tell(new AttemptEvent.Delivered());
        assertThat(job.outcome().failure().cause()).contains("before it had sent its results");
    }

    @Test
    void aNodeThatFailsBeforeTheLaunchCostsNoRetry() {
        TestJob job = new TestJob(0, 0).begin().reserve();
        job.tell(new AttemptEvent.Ordered());

        assertThat(job.tell(new AttemptEvent.WorkerFailed(BIRCH, new Failure("its disk is full", "none left", "", 0))))
                .contains(
                        new AllocationEffect.Inform("leaving out birch: on birch: its disk is full (none left)"),
                        retry(job, true));
    }

    @Test
    void aNodeThatTheJobCannotDoWithoutEndsItWithOurOwnStatus() {
        TestJob job = new TestJob(0, 0).begin().reserve();
        job.othersCanServe = false;
        job.tell(new AttemptEvent.Ordered());
        job.tell(new AttemptEvent.WorkerFailed(BIRCH, new Failure("its disk is full", "", "", 0)));

        assertThat(job.outcome().status()).isEqualTo(125);
    }

    @Test
    void aSubmitterThatCannotBeReachedEndsTheJobHoweverManyOthersThereAre() {
        TestJob job = new TestJob(3, 0).begin().reserve();
        Failure closed = Failure.cannot("birch cannot connect to ash", "", "");
        job.tell(new AttemptEvent.Obstructed(List.of(new Obstacle(ASH, "ash", closed))));

        assertThat(job.outcome()).isEqualTo(Outcome.failed(closed));
    }

    @Test
    void nodesThatKeepFailingEndTheJobAfter64Tries() {
        TestJob job = new TestJob(0, 0).begin();
        for (int tries = 0; tries < 64; tries++) job.reserve().tell(BIRCH_LOST);
        assertThat(job.allocation.isWaiting()).isTrue();

        job.reserve().tell(BIRCH_LOST);
        assertThat(job.outcome().status()).isEqualTo(75);
    }

    @Test
    void signalsReachOnlyRunningRanks() {
        TestJob job = new TestJob(0, 0).begin();
        assertThat(job.tell(new AllocationEvent.Signal(10))).isEmpty();

        assertThat(job.reserve().prepare().tell(new AllocationEvent.Signal(10)))
                .containsExactly(new AllocationEffect.SignalRanks(10));
    }
}
