package potluck.coordinator.watch;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.protocol.local.StepView;

/** What the page may show of this node's own running jobs, and of no others. */
public interface OwnJobs {
    /** Each with its deadlock, if it has one. */
    Map<JobId, Optional<Failure>> running();

    /** Empty unless the job is running. It may block. */
    List<StepView> view(JobId job);
}
