package potluck.core.array;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;

class ArrayJobTest {
    private static final int MOST_RESTARTS = 1;

    private ArrayJob array = of("1-3%1");

    private static ArrayJob of(String tasks) {
        return new ArrayJob(TaskList.parse(tasks), MOST_RESTARTS, 0);
    }

    @Test
    void taskOnAnotherNodeIsDoneOnlyWhenItsFilesAreBack() {
        step(new ArrayEvent.Begin());
        start(0);
        assertThat(step(new ArrayEvent.TaskEnded(0, Outcome.SUCCESS, true)))
                .containsExactly(new ArrayEffect.Returning(1));
        assertThat(array.tasks().counts()).isEqualTo(new TaskCounts(3, 2, 0, 1, 0, 0));
        assertThat(step(new ArrayEvent.FilesSafe(0))).containsExactly(new ArrayEffect.Settled(1, 0));
        assertThat(array.tasks().counts().done()).isEqualTo(1);
    }

    @Test
    void onlyWaitingTasksAreCancelledAndARequeuedOneWaitsAgain() {
        Outcome cancelled = Outcome.cancelled("it was asked for");
        step(new ArrayEvent.Begin());
        start(0);
        assertThat(step(new ArrayEvent.Cancel(TaskList.parse("3,9").numbers(), cancelled)))
                .containsExactly(new ArrayEffect.Failed(3, cancelled), new ArrayEffect.Settled(3, cancelled.status()));
        step(new ArrayEvent.TaskEnded(0, Outcome.REQUEUED, false));
        assertThat(TaskList.format(array.tasks().waiting())).isEqualTo("1,2");
    }

    @Test
    void aCancelledTaskDoesNotRunAgainWhenItsLaneIsLost() {
        Outcome cancelled = Outcome.cancelled("it was asked for");
        step(new ArrayEvent.Begin());
        start(0);
        step(new ArrayEvent.Cancel(TaskList.parse("1").numbers(), cancelled));
        assertThat(step(new ArrayEvent.Requeued(0))).contains(new ArrayEffect.Settled(1, cancelled.status()));
    }

    @Test
    void lostLaneRunsAgainTheTasksWhoseFilesItHad() {
        step(new ArrayEvent.Begin());
        start(0);
        step(new ArrayEvent.TaskEnded(0, Outcome.SUCCESS, true));
        idle(0, false);
        assertThat(step(new ArrayEvent.Requeued(0))).containsExactly(new ArrayEffect.RunsAgain(2, "1,2"));
        assertThat(start(0)).containsExactly(new ArrayEffect.Run(0, new ArrayTask(1, 0, true), List.of()));
    }

    @Test
    void laneThatOutlivedItsAgentFinishesItsTaskAndTakesNoOther() {
        array = new ArrayJob(TaskList.parse("1-4%1"), MOST_RESTARTS, 6);
        ArrayEffect.Run kept = new ArrayEffect.Run(5, new ArrayTask(3, 0, false), List.of(2));
        step(new ArrayEvent.SettledEarlier(1, 0));
        assertThat(step(new ArrayEvent.GoesOn(kept))).containsExactly(new ArrayEffect.Open(5));
        assertThat(step(new ArrayEvent.Begin())).isEmpty();
        assertThat(start(5)).containsExactly(kept);
        step(new ArrayEvent.TaskEnded(5, Outcome.SUCCESS, true));
        assertThat(idle(5, false)).containsExactly(new ArrayEffect.Finish(5), new ArrayEffect.Open(6));
        assertThat(array.tasks().counts()).isEqualTo(new TaskCounts(4, 1, 0, 2, 1, 0));
    }

    @Test
    void recalledArrayStartsNoTaskAndIsPutOffWhenItsLastLaneEnds() {
        step(new ArrayEvent.Begin());
        start(0);
        step(new ArrayEvent.TaskEnded(0, Outcome.SUCCESS, false));
        assertThat(step(new ArrayEvent.Recalled())).containsExactly(new ArrayEffect.StopLane(0, Outcome.SUSPENDED));
        assertThat(idle(0, false)).containsExactly(new ArrayEffect.Finish(0));
        assertThat(step(new ArrayEvent.LaneEnded(0, Outcome.SUCCESS)))
                .containsExactly(new ArrayEffect.Ended(Outcome.SUSPENDED));
    }

    @Test
    void taskThatKeepsSavingItselfAtThePolicysLimitFailsInTheEnd() {
        array = of("1");
        step(new ArrayEvent.Begin());
        start(0);
        idle(0, true);
        assertThat(step(new ArrayEvent.LaneEnded(0, Outcome.SUCCESS))).containsExactly(new ArrayEffect.Open(1));
        start(1);
        idle(1, true);
        assertThat(step(new ArrayEvent.LaneEnded(1, Outcome.SUCCESS)))
                .containsExactly(
                        new ArrayEffect.Failed(1, Outcome.SAVED),
                        new ArrayEffect.Settled(1, Outcome.SAVED.status()),
                        new ArrayEffect.Ended(null));
    }

    private List<ArrayEffect> start(int lane) {
        step(new ArrayEvent.Placed(lane));
        step(new ArrayEvent.Ready(lane));
        return idle(lane, false);
    }

    private List<ArrayEffect> idle(int lane, boolean mustEnd) {
        return step(new ArrayEvent.Idle(lane, mustEnd, false, 0));
    }

    private List<ArrayEffect> step(ArrayEvent event) {
        return array.step(event, 0);
    }
}
