package potluck.coordinator.array;

import potluck.core.JobId;

/** The ids by which the reservations know an array's lanes. */
public final class LaneIds {
    private static final String LANE = "-t";

    private LaneIds() {}

    static JobId of(JobId array, int lane) {
        return new JobId(array + LANE + lane);
    }

    /** How many lanes an array has had, if it has had the one with this id. */
    public static int countUpTo(JobId lane) {
        String[] parts = lane.value().split(LANE, 2);
        return parts.length == 2 ? Integer.parseInt(parts[1]) + 1 : 0;
    }
}
