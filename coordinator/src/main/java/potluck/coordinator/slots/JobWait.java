package potluck.coordinator.slots;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.plan.JobRequest;
import potluck.core.Failure;
import potluck.core.Quantities;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.WaitReason;

/** A job's search for slots: keeps its demand and its recruits up to date, and tells why it waits. Only the job's queue calls it. */
final class JobWait {
    // Slots that are about to come are not worth a line.
    static final Duration BRIEF = Duration.ofMillis(700);

    private final JobRequest request;
    private final Eligibility eligibility;
    private final JobRecruits recruits;
    private final JobStatus status;
    private final JobOutput output;
    private final BooleanSupplier tells;
    private @Nullable WaitReason reason;
    private boolean longEnough;
    private boolean said;

    JobWait(
            JobRequest request,
            Eligibility eligibility,
            JobRecruits recruits,
            JobStatus status,
            JobOutput output,
            BooleanSupplier tells) {
        this.tells = tells;
        this.request = request;
        this.eligibility = eligibility;
        this.recruits = recruits;
        this.status = status;
        this.output = output;
    }

    void begin() {
        reason = null;
        longEnough = false;
    }

    /** Fails if the job can no longer start. Gives the outcome if it is no longer wanted. */
    Optional<Outcome> poolChanged() throws IOException {
        eligibility.checkPolicy();
        Optional<Outcome> cancelled = request.gate().isClosed() ? Optional.empty() : recruits.topUp();
        tell();
        return cancelled;
    }

    /** Fails if the pool is too small for a job that waits for no volunteer. */
    void because(WaitReason latest) {
        if (latest.kind() == WaitReason.Kind.POOL_TOO_SMALL
                && !request.spec().nodes().waitsForVolunteers()
                && !request.gate().isClosed())
            throw Failure.tryAgain(
                            "the pool is too small for the job",
                            "the job " + describe(latest),
                            "add --oversubscribe, lower -n, or have another machine join the pool")
                    .exception();

        reason = latest;
        longEnough |= latest.kind() == WaitReason.Kind.POOL_TOO_SMALL;
        tell();
    }

    /** {@link #BRIEF} has passed. */
    void noLongerBrief() {
        longEnough = true;
        tell();
    }

    private void tell() {
        if (reason == null) return;
        String forSlots = describe(reason);
        status.waitsFor(reason, forSlots);
        String words = request.gate().whyClosed().orElse(forSlots);
        if (!longEnough || !tells.getAsBoolean()) return;
        output.progress("waiting: job " + request.id() + " " + words);
        said = true;
    }

    /** Whether the user has been told that the job waits. */
    boolean wasTold() {
        return said;
    }

    Failure gaveUp(WaitReason last) {
        Duration allowed = request.spec().nodes().longestWait();
        return Failure.tryAgain(
                "gave up waiting for slots" + (allowed == null ? "" : " after " + Quantities.format(allowed)),
                "the job " + describe(last),
                "lower -n, wait longer, or have another machine join the pool");
    }

    private String describe(WaitReason why) {
        List<String> skipped = eligibility.skipped();
        return recruits.awaited().orElseGet(() -> why.describe(eligibility::nameOf))
                + (skipped.isEmpty() ? "" : "; left out: " + String.join("; ", skipped));
    }
}
