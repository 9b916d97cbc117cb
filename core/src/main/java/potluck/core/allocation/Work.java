package potluck.core.allocation;

/**
 * What an attempt does with its slots.
 *
 * @param timeMillis counts from the launch; 0 sets no limit
 * @param warningMillis how long before any limit {@link AllocationEffect.TimeIsShort} comes; negative for never
 */
public record Work(Kind kind, long timeMillis, long warningMillis) {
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
