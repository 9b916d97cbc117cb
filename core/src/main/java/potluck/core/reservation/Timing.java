package potluck.core.reservation;

/**
 * The protocol's durations. Every node of a pool must use the same.
 *
 * @param retransmitMillis a request unanswered for this long is repeated, and the job looks elsewhere too
 * @param renewMillis between renewals of a hold or a commit
 * @param holdLeaseMillis a hold lapses after this long without a renewal
 * @param silenceMillis a submitter gives a node up after this long without an answer
 * @param leaseMillis a commit lapses this long after the last report that its submitter is known to have seen
 * @param killMillis allowed for ending processes, when a lease is waited out
 * @param stuckMillis a job that earlier ones have kept waiting for this long lets others pass
 * @param runGraceMillis added to the policy's longest run time, so that the submitter can end the job first; and
 *     to a job's own limit, when its end is estimated
 */
public record Timing(
        long retransmitMillis,
        long renewMillis,
        long holdLeaseMillis,
        long silenceMillis,
        long leaseMillis,
        long killMillis,
        long stuckMillis,
        long runGraceMillis) {
    public static final Timing DEFAULT = new Timing(200, 1_000, 4_000, 8_000, 10_000, 1_000, 20_000, 5_000);

    /** The rates of two nodes' clocks may differ by one part in this many. */
    private static final int DRIFT_PARTS = 20;

    public Timing {
        Bounds.require("retransmit", retransmitMillis, 2, Bounds.DURATION_MILLIS);
        requireLonger("renew", renewMillis, "retransmit", retransmitMillis);
        requireLonger("hold-lease", holdLeaseMillis, "renew", renewMillis);
        requireLonger("silence", silenceMillis, "renew", renewMillis);
        requireLonger("lease", leaseMillis, "silence", silenceMillis);
        requireLonger("stuck", stuckMillis, "renew", renewMillis);
        Bounds.require("kill", killMillis, 0, Bounds.DURATION_MILLIS);
        Bounds.require("run-grace", runGraceMillis, 0, Bounds.DURATION_MILLIS);
    }

    private static void requireLonger(String name, long value, String otherName, long other) {
        Bounds.require(name, value, 1, Bounds.DURATION_MILLIS);
        if (value <= other) {
            throw new IllegalArgumentException(
                    name + "=" + value + "ms must be longer than " + otherName + "=" + other + "ms");
        }
    }

    /** For a job whose nodes may be out of reach for so long. Its lease outlasts that on any clock. */
    Timing withPatience(long patienceMillis) {
        if (patienceMillis <= silenceMillis) return this;
        long lease = patienceMillis + 2 * patienceMillis / DRIFT_PARTS + 2 * (leaseMillis - silenceMillis);
        return new Timing(
                retransmitMillis,
                renewMillis,
                holdLeaseMillis,
                patienceMillis,
                lease,
                killMillis,
                stuckMillis,
                runGraceMillis);
    }

    /** The least that passes here while {@code millis} pass on another node. */
    static long atLeast(long millis) {
        return millis - millis / DRIFT_PARTS - 1;
    }

    /** From a node's last report until its lease has surely lapsed and its processes have been ended. */
    long waitOutMillis() {
        return leaseMillis + leaseMillis / DRIFT_PARTS + killMillis;
    }

    /** How long a job with this time limit is expected to keep its slots, with its staging and its end. */
    long occupancyMillis(long runMillis) {
        return runMillis + runMillis / DRIFT_PARTS + runGraceMillis;
    }

    /**
     * The pause before a request that has been sent {@code sends} times is sent again. Of many {@code nodes} that are asked
     * at once, some answer late only because the submitter is busy with the others.
     */
    long backoffMillis(int sends, int nodes) {
        long usual = Math.min(retransmitMillis << Math.min(sends - 1, 4), Math.max(retransmitMillis, renewMillis / 2));
        return Math.max(usual, Math.min(nodes * retransmitMillis / 20, renewMillis));
    }

    /** How long to wait for commits. It grows with the nodes, and with each timeout, so that a slow link still gets its jobs started. */
    long commitMillis(int timeouts, int nodes) {
        return Math.min((Math.max(3, nodes / 8) * retransmitMillis) << Math.min(timeouts, 8), silenceMillis);
    }
}
