package potluck.coordinator.plan;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongSupplier;
import potluck.protocol.local.JobSummary;
import potluck.protocol.spec.JobSpec;

/** Keeps a job from its slots while it is held, and until its time has come. Any thread may call it. */
public final class Gate {
    private final LongSupplier wallMillis;
    private final long notBefore;
    private volatile boolean isHeld;

    public Gate(JobSpec.Start start, LongSupplier wallMillis) {
        this.wallMillis = wallMillis;
        notBefore = Objects.requireNonNullElse(start.notBefore(), 0L);
        isHeld = start.held();
    }

    public void hold(boolean held) {
        isHeld = held;
    }

    /** Zero once the job's time has come. */
    public Duration untilItsTime() {
        return Duration.ofMillis(Math.max(0, notBefore - wallMillis.getAsLong()));
    }

    public boolean isClosed() {
        return isHeld || !untilItsTime().isZero();
    }

    /** As {@code why} says it. */
    public Optional<String> whyClosed() {
        if (!isClosed()) return Optional.empty();
        return Optional.of(
                isHeld
                        ? JobSummary.IS_HELD + " until `potluck slurm scontrol release` names it"
                        : JobSummary.BEGINS_AT
                                + LocalDateTime.ofInstant(Instant.ofEpochMilli(notBefore), ZoneId.systemDefault())
                                        .withNano(0));
    }
}
