package potluck.core.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CampaignTest {
    private static final int SEEDS = Boolean.getBoolean("potluck.full") ? 30_000 : 2_000;

    @Test
    void everyInvariantHoldsUnderFaultsThatEndJobsInEveryWay() {
        assertThat(Campaign.run(1, SEEDS, Stepper.FAITHFUL))
                .containsKeys(
                        SimulatedJob.State.DONE,
                        SimulatedJob.State.LOST,
                        SimulatedJob.State.GAVE_UP,
                        SimulatedJob.State.CANCELLED,
                        SimulatedJob.State.ABANDONED);
    }

    @Test
    void jobsThatPassAWaitingOneNeitherDelayItNorStarveAnother() {
        long passed = 0;
        for (long seed = 1; seed <= SEEDS / 50; seed++) passed += Crowd.run(seed, Stepper.FAITHFUL);

        assertThat(passed).isGreaterThan(SEEDS / 50);
    }

    @Test
    void timeLimitsFillABusyPoolFurther() {
        double without = Utilisation.measure(1, 10, true, false, 60).slotsInUse();

        assertThat(Utilisation.measure(1, 10, true, true, 60).slotsInUse()).isGreaterThan(without + 0.05);
    }

    @Test
    void seedReplaysExactly() {
        assertThat(Scenario.run(7, Stepper.FAITHFUL).trace.toString())
                .isEqualTo(Scenario.run(7, Stepper.FAITHFUL).trace.toString())
                .isNotEqualTo(Scenario.run(8, Stepper.FAITHFUL).trace.toString());
    }

    @Test
    void jobCostsNoMoreInALargerPool() {
        Scale.Result small = Scale.measure(50, 0.6, false, 400);
        Scale.Result large = Scale.measure(200, 0.6, false, 400);

        assertThat(large.messagesPerJob()).isLessThan(small.messagesPerJob() * 1.25);
    }

    @ParameterizedTest
    @ValueSource(longs = {11_956, 64_067, 95_522, 127_650, 184_590, 277_101})
    void rareSeedsThatFoundFaultsPass(long seed) {
        assertThat(Campaign.run(seed, 1, Stepper.FAITHFUL)).isNotEmpty();
        assertThatNoException().isThrownBy(() -> Crowd.run(seed, Stepper.FAITHFUL));
    }
}
