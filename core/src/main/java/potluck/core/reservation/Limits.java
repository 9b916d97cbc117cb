package potluck.core.reservation;

/** The owner's policy. 0 means no limit. */
public record Limits(int maxRanks, int maxSlotsPerSubmitter, long maxRunMillis, long maxPatienceMillis, int maxGpus) {
    public static final Limits NONE = new Limits(0, 0, 0, 0, 0);

    /** Whatever the policy says. A submitter that has gone keeps a volunteer's slots for so long. */
    public static final long MAX_PATIENCE_MILLIS = 3_600_000;

    public Limits {
        Bounds.require("maxRanks", maxRanks, 0, Integer.MAX_VALUE);
        Bounds.require("maxSlotsPerSubmitter", maxSlotsPerSubmitter, 0, Integer.MAX_VALUE);
        Bounds.require("maxGpus", maxGpus, 0, Integer.MAX_VALUE);
        Bounds.require("maxRunMillis", maxRunMillis, 0, Long.MAX_VALUE);
        maxRunMillis = Math.min(maxRunMillis, Bounds.DURATION_MILLIS);
    }

    public long patienceCeiling() {
        return maxPatienceMillis <= 0 ? MAX_PATIENCE_MILLIS : Math.min(maxPatienceMillis, MAX_PATIENCE_MILLIS);
    }

    /** The longest that a job may run whose own limit is {@code ownMillis}. In both, 0 means none. */
    long runMillisOf(long ownMillis) {
        return ownMillis == 0 ? maxRunMillis : ownMillis;
    }

    int rankCeiling() {
        return maxRanks == 0 ? Integer.MAX_VALUE : maxRanks;
    }

    int slotCeiling() {
        return maxSlotsPerSubmitter == 0 ? Integer.MAX_VALUE : maxSlotsPerSubmitter;
    }
}
