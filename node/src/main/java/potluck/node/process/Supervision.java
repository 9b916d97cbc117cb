package potluck.node.process;

import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * How long a step's processes last without their agent.
 *
 * @param leaseLeftMillis for a patient job, whose processes live for as long as its lease does; else null
 * @param kept whether they also outlive the agent's end, so that a later one can go on with them
 * @param framesHad negative unless this agent is that later one: how much of their output has been dealt with
 */
public record Supervision(@Nullable LongSupplier leaseLeftMillis, boolean kept, long framesHad) {
    public static final Supervision USUAL = new Supervision(null, false, -1);

    public boolean resumes() {
        return framesHad >= 0;
    }
}
