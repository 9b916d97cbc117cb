package potluck.agent.job.attempt;

import java.util.function.Consumer;
import potluck.agent.job.kept.KeptRecords;
import potluck.agent.job.output.Caller;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.output.Timeline;
import potluck.agent.job.plan.JobSource;
import potluck.agent.job.plan.Submission;
import potluck.core.allocation.AllocationEvent;
import potluck.protocol.spec.JobSpec;

/** What an attempt has of its job. {@code events} never blocks. */
public record JobContext(
        JobSource source,
        Caller caller,
        JobOutput output,
        Timeline timeline,
        KeptRecords kept,
        Consumer<AllocationEvent> events) {
    JobSpec spec() {
        return source.request().spec();
    }

    public Submission submission() {
        return source.submission();
    }
}
