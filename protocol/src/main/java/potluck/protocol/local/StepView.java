package potluck.protocol.local;

import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;

/**
 * One running launch of a job, for its submitter alone.
 *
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
