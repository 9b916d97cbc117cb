package potluck.core.job;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import potluck.core.allocation.Outcome;
import potluck.core.job.JobLife.Effect;

class JobLifeTest {
    private final JobLife life = new JobLife();

    @Test
    void jobThatIsStoppedBehindOthersEndsOnceAndNeverRuns() {
        Outcome cancelled = Outcome.cancelled("its user said so");
        assertThat(life.stop(cancelled)).containsExactly(new Effect.EndUnbegun(cancelled));
        assertThat(life.suspend(true)).isEmpty();
        assertThat(life.begin()).isFalse();
    }

    @Test
    void jobWhoseRanksHaveEndedIsLeftToFinish() {
        life.begin();
        life.launched();
        assertThat(life.ending()).containsExactly(new Effect.Write(Milestone.RANKS_ENDED));
        assertThat(life.suspend(false)).isEmpty();
        assertThat(life.ended(Outcome.SUCCESS)).containsExactly(new Effect.Finish(Outcome.SUCCESS));
    }

    @Test
    void jobThatHasSavedItselfIsPutOff() {
        life.begin();
        life.launched();
        assertThat(life.suspend(true)).containsExactly(new Effect.Recall());
        assertThat(life.ending()).isEmpty();
        assertThat(life.requeued()).endsWith(new Effect.StopRun(Outcome.SUSPENDED));
        assertThat(life.ended(Outcome.SUSPENDED))
                .containsExactly(new Effect.Write(Milestone.REQUEUED), new Effect.PutOff());
    }

    @Test
    void jobThatKeepsLosingItsAgentIsGivenUp() {
        Progress progress = new Progress();
        for (int comeback = 0; comeback < 20; comeback++) {
            progress.add(Milestone.LAUNCHED);
            progress.afterRestart(false, true).orElseThrow().forEach(progress::add);
        }
        progress.add(Milestone.LAUNCHED);
        assertThat(progress.afterRestart(false, true)).isEmpty();
        assertThat(progress.afterRestart(true, true)).isPresent();
    }
}
