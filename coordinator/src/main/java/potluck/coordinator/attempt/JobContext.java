package potluck.coordinator.attempt;

import java.util.function.Consumer;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.Timeline;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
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
