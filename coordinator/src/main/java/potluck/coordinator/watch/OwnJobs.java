package potluck.coordinator.watch;

import java.util.List;
import java.util.Optional;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.protocol.local.RankTimeline;

/** What the page may show of this node's own jobs, and of those that are shown to it. Only for the latter does a method wait for a peer. */
public interface OwnJobs {
    /** Says that a page is open, so that the steps that end from now on leave their last figures. */
    void pageIsOpen();

    /** That of a step that is running. */
    Optional<Failure> deadlock(JobId job);

    /** Empty if this node may not look into the job, or gets no answer. It may block. */
    Optional<JobView> view(JobId job);

    /** Those of its traced steps, the running ones last. It may block. */
    List<RankTimeline> timelines(JobId job);
}
