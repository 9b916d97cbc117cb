package potluck.core.allocation;

import potluck.core.reservation.Timing;

/**
 * What an attempt does with its slots.
 *
 * @param timeMillis counts from the launch; 0 sets no limit
 * @param warningMillis how long before any limit {@link AllocationEffect.TimeIsShort} comes; negative for never
 * @param saveSignal what the warning is sent as, if the work then saves itself and is to run again; else 0
 * @param patienceMillis how long a worker may be silent, or 0 for the usual few seconds
 * @param overtimeMillis how long its processes have between SIGTERM and SIGKILL when {@code timeMillis} is up
 * @param outlastsFailures whether the other ranks go on when one has failed
 */
public record Work(
        Kind kind,
        long timeMillis,
        long warningMillis,
        int saveSignal,
        long patienceMillis,
        long overtimeMillis,
        boolean outlastsFailures) {
    /** How long processes have between SIGTERM and SIGKILL, unless the work asks for more. */
    public static final long GRACE_MILLIS = Timing.KILL_GRACE_MILLIS;

    /** The longest that any work may ask for. It is what Slurm gives a job that has run out of time. */
    public static final long LONGEST_GRACE_MILLIS = 30_000;

    /** Work that neither saves itself nor waits for a node. */
    public Work(Kind kind, long timeMillis, long warningMillis) {
        this(kind, timeMillis, warningMillis, 0, 0, GRACE_MILLIS, false);
    }

    /** The same work with no limit of its own. */
    public Work untimed() {
        return new Work(kind, 0, warningMillis, saveSignal, patienceMillis, overtimeMillis, outlastsFailures);
    }

    /** The holding of slots for this work, under its limits. */
    Work holding() {
        return new Work(Kind.HOLDING, timeMillis, warningMillis, saveSignal, patienceMillis, overtimeMillis, false);
    }

    /** Whether it runs again after each warning. */
    public boolean moves() {
        return saveSignal != 0;
    }

    public enum Kind {
        /** An MPI's launcher starts the ranks. */
        LAUNCHED,
        /** Each node starts its own ranks. */
        DIRECT,
        /** The one rank is a batch script. */
        SCRIPT,
        /** No ranks: the slots are held for {@link InnerStep}s, until {@link StepEvent.Finished}. */
        HOLDING
    }
}
