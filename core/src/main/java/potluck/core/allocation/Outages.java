package potluck.core.allocation;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.core.reservation.Timing;

/**
 * Notices when a worker has been out of reach while ranks ran. MPI's connections outlast such a gap, but it cannot make
 * a new one during it, and then fails or hangs through no fault of the program's.
 */
final class Outages {
    // How long after an outage a failure may still follow from it.
    private static final long AFTERMATH_MILLIS = 5000;

    private @Nullable NodeId latest;
    private long endedAt;

    void heard(NodeId worker, long silenceMillis, long nowMillis) {
        if (silenceMillis < Timing.SHORTEST_OUTAGE_MILLIS) return;
        latest = worker;
        endedAt = nowMillis;
    }

    /** A worker that was out of reach at that moment, or just before it. */
    Optional<NodeId> around(long millis) {
        return Optional.ofNullable(latest).filter(any -> millis <= endedAt + AFTERMATH_MILLIS);
    }
}
