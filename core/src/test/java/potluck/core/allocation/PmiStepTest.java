package potluck.core.allocation;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.core.WaitStatus.SUCCESS;
import static potluck.core.WaitStatus.exited;
import static potluck.core.WaitStatus.killedBy;
import static potluck.core.allocation.TestJob.ASH;
import static potluck.core.allocation.TestJob.BIRCH;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.Ending;

/** A step whose nodes serve PMI makes the decisions that its launcher would have. */
class PmiStepTest {
    private static final AllocationEffect END = new AllocationEffect.EndStep(0);

    private final TestJob job = TestJob.launched(0);

    @BeforeEach
    void serve() {
        job.tell(ASH, new StepEvent.ServingPmi());
        job.startRanks();
    }

    private Outcome afterAllEndWell() {
        for (int rank = 0; rank < 4; rank++) job.tell(rank < 2 ? ASH : BIRCH, new StepReport.RankEnded(rank, SUCCESS));
        StepEvent ended = new StepEvent.DaemonEnded(new Ending(SUCCESS, ""));
        job.tell(BIRCH, ended);
        assertThat(job.tell(ASH, ended)).contains(END);
        return job.collect().outcome();
    }

    private void endsSoon() {
        assertThat(job.tick()).contains(END);
        assertThat(job.now).isEqualTo(250);
    }

    private void allBeginMpi() {
        for (int rank = 0; rank < 4; rank++)
            job.tell(rank < 2 ? ASH : BIRCH, new StepReport.AtBarrier(rank, 1, new byte[0]));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itSucceedsIfAllRanksOrNoneUseMpi(boolean useMpi) {
        if (useMpi) allBeginMpi();

        assertThat(afterAllEndWell()).isEqualTo(Outcome.SUCCESS);
    }

    @Test
    void leavingMpiOpenFailsEvenIfNobodyWaits() {
        allBeginMpi();
        job.tell(BIRCH, new StepReport.Unfinalized(3));

        assertThat(afterAllEndWell().failure().problem())
                .isEqualTo("rank 3 on birch exited without calling MPI_Finalize");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRankThatNeverComesToTheFirstBarrierEndsIt(boolean leavesFirst) {
        if (!leavesFirst) job.tell(ASH, new StepReport.AtBarrier(0, 1, new byte[0]));
        job.tell(BIRCH, new StepReport.RankEnded(2, SUCCESS));
        if (leavesFirst) job.tell(ASH, new StepReport.AtBarrier(0, 1, new byte[0]));

        endsSoon();
        assertThat(job.collect().outcome().failure().problem()).startsWith("rank 2 on birch exited without");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 7})
    void theFirstAbortGivesTheStatus(int status) {
        allBeginMpi();
        job.tell(BIRCH, new StepReport.Aborted(2, status));
        job.tell(ASH, new StepReport.Aborted(1, 9));
        endsSoon();
        job.tell(ASH, new StepReport.RankEnded(1, exited(9)));

        assertThat(job.collect().outcome().status()).isEqualTo(status);
    }

    @Test
    void aCrashOutweighsAnAbortThatOvertookIt() {
        allBeginMpi();
        job.tell(ASH, new StepReport.Aborted(0, 1));
        job.tell(BIRCH, new StepReport.RankEnded(3, killedBy(11)));
        job.tell(BIRCH, new StepReport.Aborted(3, 139));

        endsSoon();
        assertThat(job.collect().outcome().failure().problem()).startsWith("rank 3 on birch was killed by SIGSEGV");
    }

    @Test
    void aWorkerCannotAbortForAnothersRank() {
        job.tell(BIRCH, new StepReport.Aborted(0, 5));
        job.tell(BIRCH, new StepReport.AtBarrier(0, 1, new byte[0]));

        assertThat(afterAllEndWell()).isEqualTo(Outcome.SUCCESS);
    }
}
