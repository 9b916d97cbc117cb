package potluck.coordinator.kept;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.StepPlan;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.protocol.spec.JobSpec;

/**
 * A step whose ranks have all started, and outlive their agents.
 *
 * @param slotsOf the attempt of its allocation
 * @param number its place among that allocation's steps
 * @param editsFromNanos as in {@link KeptAllocation}
 * @param files null if it uses those of its allocation
 * @param sharesFiles whether other steps may use {@code files} too
 * @param command null unless a script has started it
 */
public record KeptStep(
        Attempt attempt,
        Attempt slotsOf,
        int number,
        StepPlan plan,
        Work work,
        long launchedAtMillis,
        long editsFromNanos,
        @Nullable KeptFiles files,
        boolean sharesFiles,
        @Nullable Command command) {
    /** The attempt under which its supervisor on the submitter's machine is kept. */
    public Attempt keptUnder() {
        return plan.layout().isSandboxed() && files != null
                ? files.orders().get(0).attempt()
                : slotsOf;
    }

    /** What a script has asked for. {@code number} is the step's in the names of output files. */
    public record Command(JobSpec spec, Path root, int number) {}
}
