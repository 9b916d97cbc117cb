package potluck.coordinator.kept;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.plan.ProgramNeeds;
import potluck.core.NodeId;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;

/**
 * An attempt that has its slots.
 *
 * @param work that of the job
 * @param boot tells this start of the machine from others
 * @param launchedAtMillis by the machine's clock
 * @param editsFromNanos since 1970: a file of the user's that changes after this is never replaced
 * @param files null if they are not known, so that its workers are given their orders again
 * @param overlay the machines of its overlay, if it has one
 */
public record KeptAllocation(
        Attempt attempt,
        Layout layout,
        Work work,
        ProgramNeeds needs,
        String boot,
        long launchedAtMillis,
        long editsFromNanos,
        @Nullable KeptFiles files,
        List<NodeId> overlay) {}
