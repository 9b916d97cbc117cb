package potluck.protocol.local;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;

/**
 * One launch of a job, for its submitter alone.
 *
 * @param ranks once it has ended, each has exited, has the state failed, or is as it was when it was stopped
 * @param notices why some ranks show less than they could
 */
public record StepView(
        int step,
        @Nullable Integer task,
        String command,
        List<RankSummary> ranks,
        @Nullable Failure deadlock,
        List<String> notices,
        @Nullable Profile profile) {}
