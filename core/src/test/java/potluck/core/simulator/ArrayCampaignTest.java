package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import potluck.core.TaskList;
import potluck.core.array.ArrayEffect;
import potluck.core.array.ArrayEvent;
import potluck.core.array.ArrayJob;

/** Runs arrays among the faults, and breaks their rules at the boundary to show that the checks can fail. */
class ArrayCampaignTest {
    private static final int SEEDS = Boolean.getBoolean("potluck.full") ? 10_000 : 300;

    @Test
    void everyInvariantHoldsUnderFaultsThatEndArraysInEveryWay() {
        Set<SimulatedArray.State> states = EnumSet.noneOf(SimulatedArray.State.class);
        int lanesTakenUp = 0;
        for (long seed = 1; seed <= SEEDS; seed++) {
            for (SimulatedArray array : Scenario.runWithArrays(seed, ArrayStepper.FAITHFUL).arrays) {
                states.add(array.state);
                lanesTakenUp += array.lanesTakenUp;
            }
        }
        assertThat(states)
                .contains(
                        SimulatedArray.State.DONE,
                        SimulatedArray.State.FAILED,
                        SimulatedArray.State.CANCELLED,
                        SimulatedArray.State.ABANDONED);
        assertThat(lanesTakenUp).isGreaterThan(SEEDS / 20);
    }

    @Test
    void seedReplaysExactly() {
        assertThat(Scenario.runWithArrays(7, ArrayStepper.FAITHFUL).trace.toString())
                .isEqualTo(
                        Scenario.runWithArrays(7, ArrayStepper.FAITHFUL).trace.toString());
    }

    @Test
    void catchesATaskThatCountsAsDoneAsSoonAsItEnds() {
        assertCaught(
                "a task counts as done whose results are not safe",
                rewritingEvents(event -> event instanceof ArrayEvent.TaskEnded end
                        ? new ArrayEvent.TaskEnded(end.lane(), end.outcome(), false)
                        : event));
    }

    @Test
    void catchesALostLaneWhoseFilesAreTakenForSafe() {
        assertCaught("a task counts as done whose results are not safe", (array, event, nowMillis) -> {
            List<ArrayEffect> effects = new ArrayList<>();
            if (event instanceof ArrayEvent.Requeued lost)
                effects.addAll(array.step(new ArrayEvent.FilesSafe(lost.lane()), nowMillis));
            effects.addAll(array.step(event, nowMillis));
            return effects;
        });
    }

    @Test
    void catchesAJournalThatIsWrittenBeforeTheFilesAreBack() {
        assertCaught("the journal has a task as done whose results are not safe", (array, event, nowMillis) -> {
            List<ArrayEffect> effects = new ArrayList<>(array.step(event, nowMillis));
            for (ArrayEffect effect : List.copyOf(effects)) {
                if (effect instanceof ArrayEffect.Run run)
                    run.returning().forEach(task -> effects.add(new ArrayEffect.Settled(task, 0)));
            }
            return effects;
        });
    }

    @Test
    void catchesARestartThatIgnoresTheJournal() {
        assertCaught(
                "the journal and the counts disagree",
                (array, event, nowMillis) ->
                        event instanceof ArrayEvent.SettledEarlier ? List.of() : array.step(event, nowMillis));
    }

    @Test
    void catchesARestartThatForgetsWhichTasksFailed() {
        assertCaught(
                "a settled task runs again",
                (array, event, nowMillis) -> event instanceof ArrayEvent.SettledEarlier earlier && earlier.status() != 0
                        ? List.of()
                        : array.step(event, nowMillis));
    }

    @Test
    void catchesAnArrayThatHidesWhyItStopped() {
        assertCaught(
                "an array succeeds although a task is not done",
                rewritingEffects(effect -> effect instanceof ArrayEffect.Ended ? new ArrayEffect.Ended(null) : effect));
    }

    @Test
    void catchesAnArrayThatIgnoresItsLimit() {
        IdentityHashMap<ArrayJob, ArrayJob> unlimited = new IdentityHashMap<>();
        assertCaught(
                "too many tasks run at once",
                (array, event, nowMillis) -> unlimited
                        .computeIfAbsent(
                                array,
                                limited -> new ArrayJob(
                                        TaskList.parse(limited.tasks().unfinished()), 5, 0))
                        .step(event, nowMillis));
    }

    @Test
    void catchesAnArrayThatOverlooksTheEndOfALane() {
        assertCaught(
                "an array never ends",
                (array, event, nowMillis) ->
                        event instanceof ArrayEvent.LaneEnded ? List.of() : array.step(event, nowMillis));
    }

    private static ArrayStepper rewritingEvents(UnaryOperator<ArrayEvent> rewrite) {
        return (array, event, nowMillis) -> array.step(rewrite.apply(event), nowMillis);
    }

    private static ArrayStepper rewritingEffects(UnaryOperator<ArrayEffect> rewrite) {
        return (array, event, nowMillis) ->
                array.step(event, nowMillis).stream().map(rewrite).toList();
    }

    private static void assertCaught(String violation, ArrayStepper broken) {
        SabotageTest.assertCaught(violation, seed -> Scenario.runWithArrays(seed, broken));
    }
}
