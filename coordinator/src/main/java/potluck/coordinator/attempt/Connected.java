package potluck.coordinator.attempt;

import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.Layout;
import potluck.core.reservation.Attempt;
import potluck.node.jobnet.JobNetwork;
import potluck.node.jobnet.OverlayEnd;

/** The machines of an attempt, on their network. All of its steps use that. */
record Connected(
        Attempt attempt,
        JobNetwork network,
        @Nullable OverlayEnd overlay,
        Layout layout,
        Survival survival,
        AttemptFiles files) {}
