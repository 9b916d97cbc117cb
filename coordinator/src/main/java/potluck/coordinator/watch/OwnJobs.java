package potluck.coordinator.watch;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.protocol.local.RankTimeline;
import potluck.protocol.local.StepView;

/** What the page may show of this node's own jobs, and of those that are shown to it. */
public interface OwnJobs {
    /** Those that are running or have a timeline, each with its deadlock if it is in one. */
    Map<JobId, Optional<Failure>> withPages();

    /** Empty unless the job is running. It may block. */
    List<StepView> view(JobId job);

    /** Those of its traced steps, the running ones last. It may block. */
    List<RankTimeline> timelines(JobId job);
}
