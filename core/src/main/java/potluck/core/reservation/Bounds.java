package potluck.core.reservation;

/** How large anything may be. Numbers from peers are checked against these, so sums of them cannot overflow. */
public final class Bounds {
    /** Slots on one node. */
    public static final int NODE_SLOTS = 16_384;

    /** Memory on one node: a petabyte. */
    static final long NODE_MEMORY_BYTES = 1L << 50;

    static final int NODE_GPUS = 256;

    /** Nodes that one node knows of, itself included. Further ones are not used. */
    public static final int NODES = 16_384;

    /** Unfinished jobs of one submitter. A further one gives up at once. */
    public static final int JOBS = 1_024;

    /** Reservations at one worker. A further one is turned away, and asks again with its next renewal. */
    static final int RESERVATIONS = 4_096;

    /** Unconfirmed releases of holds at one submitter. A further one is sent only once. */
    static final int RELEASES = 16_384;

    /** Entries in a report's forecast. Further ones are merged into the last. */
    static final int FORECAST_ENTRIES = 16;

    static final int REASON_CHARS = 500;
    static final long COUNTER = 1L << 62;

    /** Thousands of years, and still safe to add to a clock's reading. */
    static final long DURATION_MILLIS = 1L << 48;

    private Bounds() {}

    static void require(String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(what + "=" + value + " must be from " + least + " to " + most);
        }
    }
}
