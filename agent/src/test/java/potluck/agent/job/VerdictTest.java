package potluck.agent.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import potluck.agent.mpi.Launcher;
import potluck.agent.process.Supervised;
import potluck.mesh.TestNodeInfo;

class VerdictTest {
    private final Layout layout = Layouts.on(
            TestNodeInfo.node("ash", 1), new TestNodeInfo("birch", 2).features().build());
    private final Verdict verdict = new Verdict(layout);

    private Outcome after(int launcherStatus, int... rankStatuses) {
        for (int rank = 0; rank < rankStatuses.length; rank++) {
            verdict.rankStarted(rank);
            verdict.rankEnded(rank, rankStatuses[rank]);
        }
        verdict.launcherEnded(new Supervised.Ending(launcherStatus, ""));
        return verdict.outcome();
    }

    @Test
    void allRanksEndingWellIsSuccess() {
        assertThat(after(0, 0, 0, 0, 0)).isEqualTo(Outcome.SUCCESS);
    }

    @Test
    void aRanksOwnStatusComesThroughWhateverTheLauncherSays() {
        Outcome outcome = after(0, 0, 0, 3, 0);

        assertThat(outcome.status()).isEqualTo(3);
        assertThat(outcome.failure().problem()).isEqualTo("rank 2 on birch exited with status 3");
    }

    @Test
    void aCrashOutweighsTheFailuresThatFollowFromIt() {
        Outcome outcome = after(255, 1, 137, 143, 139);

        assertThat(outcome.status()).isEqualTo(139);
        assertThat(outcome.failure().problem()).isEqualTo("rank 3 on birch was killed by SIGSEGV (signal 11)");
    }

    @Test
    void anIllegalInstructionGetsAHint() {
        assertThat(after(1, 0, 0, 132).failure().render()).contains("birch lacks avx2", "-march=native");
    }

    @Test
    void anAbortKeepsItsStatus() {
        IntStream.range(0, 4).forEach(verdict::rankStarted);

        assertThat(after(7).status()).isEqualTo(7);
    }

    @Test
    void aDaemonThatNeverStartedIsQuoted() {
        assertThat(verdict.daemonEnded(layout.hosts().get(1), new Supervised.Ending(127, "no libhwloc")))
                .isTrue();
        Outcome outcome = after(1, 143, 143);

        assertThat(outcome.status()).isEqualTo(125);
        assertThat(outcome.failure().render()).contains("failed to start on birch", "no libhwloc");
    }

    @Test
    void aLauncherThatStartedNothingIsNoSuccess() {
        assertThat(after(0).failure().problem()).isEqualTo("mpiexec did not start the job");
    }

    @Test
    void theWrongMpiIsReported() {
        byte[] words = ("cannot find " + Launcher.MISMATCH_TOKEN).getBytes(UTF_8);
        verdict.sawStderr(words, words.length);

        assertThat(after(1, 1, 1, 1, 1).failure().cause()).contains("rank 0 of 1");
    }
}
