package potluck.agent.job.attempt;

import org.jspecify.annotations.Nullable;
import potluck.agent.job.plan.Layout;
import potluck.agent.jobnet.JobNetwork;
import potluck.agent.jobnet.OverlayEnd;
import potluck.core.reservation.Attempt;

/** The machines of an attempt, on their network. All of its steps use that. */
record Connected(
        Attempt attempt, JobNetwork network, @Nullable OverlayEnd overlay, Layout layout, Survival survival) {}
