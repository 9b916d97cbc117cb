package potluck.agent.job.slots;

import java.util.List;
import potluck.agent.job.output.Caller;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.output.Timeline;
import potluck.agent.job.plan.Submission;

/** A job whose input is sound, and that nothing has been reserved or recorded for yet. */
public record CheckedJob(
        Submission submission,
        Eligibility eligibility,
        JobRecruits recruits,
        String submitter,
        long submitted,
        Caller caller,
        JobOutput output,
        Timeline timeline) {
    public JobStatus newStatus() {
        return new JobStatus(submission.request(), submitter, submitted);
    }

    /** What is worth knowing before it waits. */
    public List<String> remarks() {
        return eligibility.remarks(submission.request());
    }
}
