package potluck.core.simulator;

import java.util.EnumMap;
import java.util.Map;
import potluck.core.Text;

/** Runs many seeds for {@code scripts/simulate}, and counts what became of their jobs. */
final class Campaign {
    private static final int PROGRESS_SEEDS = 10_000;

    /** A crowd takes far longer to simulate than a scenario. */
    private static final int SEEDS_PER_CROWD = 50;

    /** One seed in so many also runs with arrays, and with journals. */
    private static final int SEEDS_PER_VARIANT = 10;

    private Campaign() {}

    /** Takes the first seed and the number of seeds. */
    public static void main(String[] args) {
        long first = Long.parseLong(args[0]);
        long count = Long.parseLong(args[1]);
        Map<SimulatedJob.State, Integer> outcomes = new EnumMap<>(SimulatedJob.State.class);
        for (long done = 0; done < count; done += PROGRESS_SEEDS) {
            long batch = Math.min(PROGRESS_SEEDS, count - done);
            run(first + done, batch, Stepper.FAITHFUL)
                    .forEach((state, jobs) -> outcomes.merge(state, jobs, Integer::sum));
            for (long seed = first + done; seed < first + done + batch; seed++) {
                if (seed % SEEDS_PER_CROWD == 0 || count == 1) Crowd.run(seed, Stepper.FAITHFUL);
                if (seed % SEEDS_PER_VARIANT != 0 && count > 1) continue;
                Scenario.runWithArrays(seed, ArrayStepper.FAITHFUL);
                Scenario.runWithJournals(seed, milestone -> true);
            }
            System.out.println(Text.count(done + batch, "seed") + " passed; jobs: " + outcomes);
        }
    }

    static Map<SimulatedJob.State, Integer> run(long firstSeed, long count, Stepper stepper) {
        Map<SimulatedJob.State, Integer> outcomes = new EnumMap<>(SimulatedJob.State.class);
        for (long seed = firstSeed; seed < firstSeed + count; seed++) {
            for (SimulatedJob job : Scenario.run(seed, stepper).jobs()) outcomes.merge(job.state, 1, Integer::sum);
        }
        return outcomes;
    }
}
