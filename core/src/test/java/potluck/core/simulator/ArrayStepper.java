package potluck.core.simulator;

import java.util.List;
import potluck.core.array.ArrayEffect;
import potluck.core.array.ArrayEvent;
import potluck.core.array.ArrayJob;

/** The boundary between an agent and an {@link ArrayJob}, where a test can break the array's rules. */
interface ArrayStepper {
    ArrayStepper FAITHFUL = ArrayJob::step;

    List<ArrayEffect> step(ArrayJob array, ArrayEvent event, long nowMillis);
}
