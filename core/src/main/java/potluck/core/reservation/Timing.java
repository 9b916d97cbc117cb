package potluck.core.reservation;

/**
 * The one table of the durations and sizes that depend on each other. It checks their relations when it is loaded. Every
 * node of a pool must use the same. The record's components are those of the reservation protocol, which the simulator
 * varies.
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

    // A job and its nodes.
    /** A supervisor kills its job when its agent has shown no life for this long. */
    public static final long WATCHDOG_MILLIS = 8_000;
    /** A supervisor that outlives its agent waits this long beyond the lease, so that an agent, which can say why, ends the job first. */
    public static final long AFTER_LEASE_MILLIS = 500;
    /** An overlay gives up a node that it cannot reach for this long, plus the job's patience. */
    public static final long OVERLAY_GIVE_UP_MILLIS = 9_000;
    /** A worker shows life to a job's submitter this often. */
    public static final long KEEP_ALIVE_MILLIS = 1_000;
    /** A submitter gives up a worker that has shown no life for this long, or for the job's patience. */
    public static final long WORKER_SILENCE_MILLIS = 9_000;
    /** A silent worker gets only this long once the user knows that the job has failed, and waits for what can be saved. */
    public static final long INTERRUPTED_SILENCE_MILLIS = 2_500;
    /** A shorter silence is no outage: a connection to a host that is not there takes three seconds to fail. */
    public static final long SHORTEST_OUTAGE_MILLIS = 3_500;
    /** Processes have this long between SIGTERM and SIGKILL, unless their job asks for more. */
    public static final long KILL_GRACE_MILLIS = 1_000;
    /** A job's mounts stay for this long after it is told to end. */
    public static final long MOUNT_GRACE_MILLIS = 1_500;

    // Membership and circuits.
    public static final long HEARTBEAT_MILLIS = 2_000;
    /** A member that has sent a heartbeat is trusted to watch the others for this long. */
    public static final long LEADER_TRUSTED_MILLIS = 3_000;
    /** A member is suspected after this long without a heartbeat. */
    public static final long MEMBER_SILENCE_MILLIS = 8_000;
    /** A member that hears nobody for this long starts a view of its own. */
    public static final long GO_ALONE_MILLIS = 16_000;
    /** An acknowledgement waits this long for a frame to take it along. */
    public static final long ACK_WAIT_MILLIS = 2_200;
    /** A circuit looks at its deadlines this often. */
    public static final long CIRCUIT_TICK_MILLIS = 1_000;
    /** A link that acknowledges nothing for this long is replaced: after a cable is back, TCP may wait minutes before it sends again. */
    public static final long REDIAL_MILLIS = 3_500;
    /** Hundreds of handshakes would not help a node that is late with its acknowledgements. */
    public static final long VERY_LARGE_POOL_REDIAL_MILLIS = 6_000;
    /** A circuit ends after this long without its peer, plus the longest patience of any job. */
    public static final long CIRCUIT_GIVE_UP_MILLIS = 30_000;
    /** Up to so many nodes can all talk to each other at once. In a larger pool, so many look for the next coordinator. */
    public static final int SMALL_POOL = 9;
    /** Beyond so many nodes, handshakes with all of them at once take seconds. */
    public static final int LARGE_POOL = 32;

    // A probe: one node is asked to open a listener, and another to call it or to measure its rate.
    public static final long PROBE_OPEN_MILLIS = 3_000;
    public static final int PROBE_CONNECT_MILLIS = 1_500;
    public static final int PROBE_READ_MILLIS = 2_500;
    public static final int PROBE_MEASURE_MILLIS = 3_000;
    public static final long PROBE_CALL_MILLIS = 6_000;
    public static final long PROBE_ANSWER_MILLIS = 7_000;
    public static final long PROBE_LISTENER_MILLIS = 15_000;

    // What others can make an agent serve at once. Each may hold a thread.
    public static final int MAX_LINKS = 2048;
    public static final int MAX_RELAYED_LINKS = 1024;
    public static final int MAX_SERVED_STREAMS = 2048;
    public static final int MAX_COMMANDS = 2048;
    public static final int MAX_ANSWERING = 256;
    public static final int MAX_PROBE_CALLS = 512;
    /** An agent runs at most so many tasks at once. */
    public static final int MAX_THREADS = 16_384;

    static {
        // The processes are gone before anyone counts on that.
        requireLonger("lease", DEFAULT.leaseMillis, "watchdog", WATCHDOG_MILLIS);
        requireLonger("kill", DEFAULT.killMillis, "after-lease", AFTER_LEASE_MILLIS);
        // The leases notice a lost node first, since only they can tell it from one that lacks a single path.
        requireLonger("overlay-give-up", OVERLAY_GIVE_UP_MILLIS, "silence", DEFAULT.silenceMillis);
        requireLonger("worker-silence", WORKER_SILENCE_MILLIS, "silence", DEFAULT.silenceMillis);
        requireLonger("circuit-give-up", CIRCUIT_GIVE_UP_MILLIS, "lease", DEFAULT.leaseMillis);
        // One late sign of life is no silence.
        requireLonger("interrupted-silence", INTERRUPTED_SILENCE_MILLIS, "two keep-alives", 2 * KEEP_ALIVE_MILLIS);
        requireLonger("shortest-outage", SHORTEST_OUTAGE_MILLIS, "two keep-alives", 2 * KEEP_ALIVE_MILLIS);
        // Ranks may save their work until they are killed.
        requireLonger("mount-grace", MOUNT_GRACE_MILLIS, "kill-grace", KILL_GRACE_MILLIS);
        // Another member leads before anyone is suspected, and that before anyone goes alone.
        requireLonger("leader-trusted", LEADER_TRUSTED_MILLIS, "heartbeat", HEARTBEAT_MILLIS);
        requireLonger(
                "member-silence",
                MEMBER_SILENCE_MILLIS,
                "a change of leader",
                LEADER_TRUSTED_MILLIS + HEARTBEAT_MILLIS);
        requireLonger("go-alone", GO_ALONE_MILLIS, "member-silence", MEMBER_SILENCE_MILLIS);
        // In an idle pool the heartbeats take all acknowledgements along, and one that waits costs no link.
        requireLonger("ack-wait", ACK_WAIT_MILLIS, "heartbeat", HEARTBEAT_MILLIS);
        requireLonger("redial", REDIAL_MILLIS, "ack-wait and a tick", ACK_WAIT_MILLIS + CIRCUIT_TICK_MILLIS);
        requireLonger("very-large-pool-redial", VERY_LARGE_POOL_REDIAL_MILLIS, "redial", REDIAL_MILLIS);
        // A link is replaced before its node is given up.
        requireLonger("silence", DEFAULT.silenceMillis, "very-large-pool-redial", VERY_LARGE_POOL_REDIAL_MILLIS);
        // Each party to a probe waits longer than the one that it waits for.
        requireLonger(
                "probe-call",
                PROBE_CALL_MILLIS,
                "probe-connect and -read",
                (long) PROBE_CONNECT_MILLIS + PROBE_READ_MILLIS);
        requireLonger("probe-answer", PROBE_ANSWER_MILLIS, "probe-call", PROBE_CALL_MILLIS);
        requireLonger(
                "probe-listener",
                PROBE_LISTENER_MILLIS,
                "a whole probe",
                PROBE_OPEN_MILLIS + PROBE_ANSWER_MILLIS + PROBE_MEASURE_MILLIS);
        Bounds.require("large-pool", LARGE_POOL, SMALL_POOL, MAX_LINKS);
        // Half of the threads are left for what the agent starts itself.
        int served =
                MAX_LINKS + MAX_RELAYED_LINKS + MAX_SERVED_STREAMS + MAX_COMMANDS + MAX_ANSWERING + MAX_PROBE_CALLS;
        Bounds.require("served at once", served, 1, MAX_THREADS / 2);
    }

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
