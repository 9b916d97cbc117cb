package potluck.recruit;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import potluck.core.Quantities;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.SlotGrants;
import potluck.platform.host.Processes;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Tenure;

/** Tells when an agent that is in the pool only for a while has had its time. */
public final class Departure {
    private static final Duration INTERVAL = Duration.ofMillis(500);
    private static final Duration OWNER_TIMEOUT = Duration.ofMinutes(1);

    private Departure() {}

    /** Completes with the reason, in words for those whose jobs it ends. */
    public static CompletableFuture<String> watch(
            Scheduler scheduler,
            Tenure tenure,
            Roster roster,
            PolicyStore policy,
            SlotGrants grants,
            BooleanSupplier hasOwnJobs) {
        CompletableFuture<String> due = new CompletableFuture<>();
        if (tenure.equals(Tenure.UNLIMITED)) return due;
        long start = scheduler.millis();
        AtomicLong ownerSeenAt = new AtomicLong(start);
        scheduler.every(INTERVAL, () -> {
            // A job whose command has gone is still bringing back its files, and removing its batch jobs.
            if (tenure.needsProcess() != 0 && hasOwnJobs.getAsBoolean()) return;
            long now = scheduler.millis();
            if (Optional.ofNullable(policy.current().owner())
                    .flatMap(roster::find)
                    .isPresent()) ownerSeenAt.set(now);
            reason(tenure, now - start, grants.idleMillis(), now - ownerSeenAt.get())
                    .ifPresent(due::complete);
        });
        return due;
    }

    static Optional<String> reason(Tenure tenure, long ageMillis, long idleMillis, long ownerAbsentMillis) {
        if (tenure.lifetimeMillis() > 0 && ageMillis >= tenure.lifetimeMillis())
            return Optional.of("it reached its lifetime of " + format(tenure.lifetimeMillis()));
        if (tenure.idleMillis() > 0 && idleMillis >= tenure.idleMillis())
            return Optional.of("it was idle for " + format(tenure.idleMillis()));
        if (tenure.needsOwner() && ownerAbsentMillis >= OWNER_TIMEOUT.toMillis())
            return Optional.of("the node that recruited it is gone");
        if (tenure.needsProcess() != 0 && !Processes.isAlive(tenure.needsProcess()))
            return Optional.of("the command that started it has ended");
        return Optional.empty();
    }

    private static String format(long millis) {
        return Quantities.format(Duration.ofMillis(millis));
    }
}
