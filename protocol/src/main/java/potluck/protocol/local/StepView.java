package potluck.protocol.local;

import potluck.core.Failure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One running launch of a job, for its submitter alone.
 *
 * @param notices why some ranks show less than they could
 */
public record StepView(
        int step, @Nullable Integer task, String command, List<RankSummary> ranks, @Nullable Failure deadlock,
        List<String> notices, @Nullable Profile profile) {}
