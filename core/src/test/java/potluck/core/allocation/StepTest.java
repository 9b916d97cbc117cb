package potluck.core.allocation;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.core.WaitStatus.SUCCESS;
import static potluck.core.WaitStatus.exited;
import static potluck.core.WaitStatus.killedBy;
import static potluck.core.allocation.TestJob.ASH;
import static potluck.core.allocation.TestJob.BIRCH;

import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.core.Ending;
import potluck.core.WaitStatus;

/** When a step is over, and what ended it. */
class StepTest {
    private static final AllocationEffect END = new AllocationEffect.EndStep(0);

    private final TestJob job = TestJob.launched(0);

    private Outcome after(int launcherCode, WaitStatus... ranks) {
        return job.end(launcherCode, ranks).collect().outcome();
    }

    @Test
    void allRanksEndingWellIsSuccess() {
        assertThat(job.succeed().collect().outcome()).isEqualTo(Outcome.SUCCESS);
    }

    @Test
    void aRanksOwnStatusComesThroughWhateverTheLauncherSays() {
        Outcome outcome = after(0, SUCCESS, SUCCESS, exited(3), SUCCESS);

        assertThat(outcome.status()).isEqualTo(3);
        assertThat(outcome.render(false)).isEqualTo("potluck: rank 2 on birch exited with status 3\n");
        assertThat(outcome.render(true)).isEmpty();
    }

    @Test
    void aCrashOutweighsTheFailuresThatFollowFromIt() {
        Outcome outcome = after(255, exited(1), killedBy(9), killedBy(15), killedBy(11));

        assertThat(outcome.status()).isEqualTo(139);
        assertThat(outcome.failure().problem()).isEqualTo("rank 3 on birch was killed by SIGSEGV (signal 11)");
    }

    @Test
    void exit139IsNoSegmentationFault() {
        assertThat(after(139, exited(139)).failure().problem()).isEqualTo("rank 0 on ash exited with status 139");
    }

    @Test
    void anIllegalInstructionGetsAHint() {
        assertThat(after(1, SUCCESS, SUCCESS, killedBy(4)).failure().render())
                .contains("birch lacks avx2", "-march=native");
    }

    @Test
    void anAbortKeepsItsStatus() {
        job.startRanks();

        assertThat(after(7).status()).isEqualTo(7);
    }

    @Test
    void aDaemonThatNeverStartedIsQuoted() {
        job.tell(BIRCH, new StepEvent.DaemonEnded(new Ending(exited(127), "no libhwloc")));
        Outcome outcome = after(1, killedBy(15), killedBy(15));

        assertThat(outcome.status()).isEqualTo(125);
        assertThat(outcome.failure().render()).contains("failed to start on birch", "no libhwloc");
    }

    @Test
    void aLauncherThatWaitsForADeadDaemonIsEnded() {
        job.tell(BIRCH, new StepEvent.DaemonEnded(new Ending(exited(127), "")));

        assertThat(job.tick()).contains(END);
        assertThat(job.now).isEqualTo(250);
    }

    @Test
    void aLauncherThatStartedNothingIsNoSuccess() {
        assertThat(after(0).failure().problem()).isEqualTo("mpiexec did not start the job");
    }

    @Test
    void theWrongMpiIsReported() {
        job.tell(ASH, new StepEvent.WrongMpi());

        assertThat(after(1, exited(1), exited(1), exited(1), exited(1))
                        .failure()
                        .cause())
                .contains("rank 0 of 1");
    }

    @Test
    void theOthersGetTwoSecondsAfterARankFails() {
        job.startRanks().tell(BIRCH, new StepReport.RankEnded(3, exited(1)));

        assertThat(job.tick()).contains(END);
        assertThat(job.now).isEqualTo(2000);
    }

    @Test
    void aLauncherThatWasKilledForHangingDoesNotSpoilTheResult() {
        job.startRanks();
        for (int rank = 0; rank < 4; rank++) job.tell(rank < 2 ? ASH : BIRCH, new StepReport.RankEnded(rank, SUCCESS));
        assertThat(job.tick()).contains(END);

        assertThat(after(137)).isEqualTo(Outcome.SUCCESS);
    }

    @Test
    void aWorkerCannotReportAnothersRank() {
        job.tell(BIRCH, new StepReport.RankEnded(0, exited(5)));
        job.tell(BIRCH, new StepReport.RankEnded(99, exited(5)));

        assertThat(job.succeed().collect().outcome()).isEqualTo(Outcome.SUCCESS);
    }

    @Test
    void ranksThatNeverStartEndTheJobAfterTwoMinutes() {
        assertThat(job.tick()).containsExactly(new AllocationEffect.RetestNetwork());
        job.tick();

        assertThat(job.now).isEqualTo(120_000);
        assertThat(job.collect().outcome().failure().problem()).isEqualTo("mpiexec did not start every rank");
    }

    @Test
    void withoutALauncherItEndsWithTheLastNodesRanks() {
        TestJob plain = new TestJob(0, new Work(Work.Kind.DIRECT, 0, -1)).begin();
        plain.reserve().prepare().startRanks();
        for (int rank = 0; rank < 4; rank++)
            plain.tell(rank < 2 ? ASH : BIRCH, new StepReport.RankEnded(rank, SUCCESS));
        StepEvent ended = new StepEvent.DaemonEnded(new Ending(SUCCESS, ""));

        assertThat(plain.tell(BIRCH, ended)).isEmpty();
        assertThat(plain.tell(ASH, ended)).contains(END);
        assertThat(plain.collect().outcome()).isEqualTo(Outcome.SUCCESS);
    }

    @Test
    void aRankIsNamedByTheNodeThatLendsItsSlot() {
        var machine = new RankMap.MachineRanks(
                ASH,
                "ash",
                4,
                List.of(new RankMap.NodeRanks(ASH, "ash", 2), new RankMap.NodeRanks(BIRCH, "twin", 2)),
                List.of());

        assertThat(machine.ranks()).map(machine::lenderOf).containsExactly("ash", "ash", "twin", "twin");
    }

    @Test
    void aStepLastsAsLongAsWhatItSpawnedAndAnswersForThat() {
        TestJob job = TestJob.launched(0).startRanks();
        job.tell(TestJob.BIRCH, new StepReport.RankStarted(-1));
        for (int rank = 0; rank < 4; rank++)
            job.tell(rank < 2 ? TestJob.ASH : TestJob.BIRCH, new StepReport.RankEnded(rank, WaitStatus.SUCCESS));
        job.now = 60_000;
        assertThat(job.tell(new AllocationEvent.Tick())).doesNotContain(END);

        job.tell(TestJob.BIRCH, new StepReport.RankEnded(-1, WaitStatus.exited(4)));
        job.tell(new AttemptEvent.Heard(TestJob.BIRCH));
        assertThat(job.tick()).contains(END);
        assertThat(job.collect().outcome().failure().problem())
                .isEqualTo("a spawned process on birch exited with status 4");
    }
}
