package potluck.core.allocation;

/**
 * What an attempt does with its slots.
 *
 * @param timeMillis counts from the launch; 0 sets no limit
 * @param warningMillis how long before any limit {@link AllocationEffect.TimeIsShort} comes; negative for never
 * @param saveSignal what the warning is sent as, if the work then saves itself and is to run again; else 0
 * @param patienceMillis how long a worker may be silent, or 0 for the usual few seconds
 */
public record Work(Kind kind, long timeMillis, long warningMillis, int saveSignal, long patienceMillis) {
    /** Work that neither saves itself nor waits for a node. */
    public Work(Kind kind, long timeMillis, long warningMillis) {
        this(kind, timeMillis, warningMillis, 0, 0);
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
