package potluck.core.reservation;

/**
 * Decides when a waiting job lets any later job use the slots that it holds.
 *
 * <p>It does so while earlier jobs would keep it waiting anyway. Once only later ones are in its way, it keeps what
 * comes free, and so starts within their time limits. If they have none they may hang, so after a while they count as
 * earlier too. That while doubles each time, so that it ends up longer than any job that ends.
 */
final class Yielding {
    private static final long NEVER = Long.MAX_VALUE;

    private final Submitter submitter;
    private long sinceMillis;
    private long yieldAtMillis = NEVER;
    private long keepMillis;
    private long gainedAtMillis;
    private int mostRanks;
    private boolean wasBehind;
    private boolean yields;

    Yielding(Submitter submitter) {
        this.submitter = submitter;
        sinceMillis = submitter.nowMillis();
        gainedAtMillis = sinceMillis;
        keepMillis = submitter.timing().stuckMillis();
    }

    /** Jobs that have run for longer than this count as earlier, whatever their stamps. */
    long waitedMillis() {
        return submitter.nowMillis() - sinceMillis;
    }

    /**
     * Returns whether the job yields now.
     *
     * @param behind earlier jobs leave it too little to start
     * @param expectedStartMillis on this node's clock, or {@link ExpectedStart#UNKNOWN}
     */
    boolean update(boolean behind, int heldRanks, long expectedStartMillis) {
        long nowMillis = submitter.nowMillis();
        long stuckMillis = submitter.timing().stuckMillis();
        if (behind) yieldAtMillis = Math.min(yieldAtMillis, nowMillis + stuckMillis);
        else if (wasBehind) yieldAtMillis = NEVER;
        wasBehind = behind;

        if (yields || heldRanks > mostRanks) {
            mostRanks = heldRanks;
            gainedAtMillis = nowMillis;
        }
        if (yields && !behind) keepMillis = Math.min(2 * keepMillis, Bounds.DURATION_MILLIS);

        boolean mayHang = submitter.pool().limits().maxRunMillis() == 0;
        if (mayHang && expectedStartMillis > nowMillis) {
            // Its start is promised, and a job without a limit could break that promise.
            gainedAtMillis = nowMillis;
            yieldAtMillis = NEVER;
        } else if (mayHang && !behind && submitter.alarm().reached(gainedAtMillis + keepMillis)) {
            sinceMillis = nowMillis;
            gainedAtMillis = nowMillis;
            yieldAtMillis = nowMillis;
        }
        yields = behind && submitter.alarm().reached(yieldAtMillis);
        return yields;
    }
}
