package potluck.coordinator.slots;

import java.util.List;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.Timeline;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
import potluck.core.allocation.Work;

/** A job whose input is sound, and that nothing has been reserved or recorded for yet. */
public record CheckedJob(
        JobSource source,
        Work work,
        Eligibility eligibility,
        JobRecruits recruits,
        String submitter,
        long submitted,
        Caller caller,
        JobOutput output,
        Timeline timeline) {
    public JobRequest request() {
        return source.request();
    }

    public Submission submission() {
        return source.submission();
    }

    public JobStatus newStatus() {
        return new JobStatus(request(), submitter, submitted);
    }

    /** What is worth knowing before it waits. */
    public List<String> remarks() {
        return eligibility.remarks(request());
    }
}
