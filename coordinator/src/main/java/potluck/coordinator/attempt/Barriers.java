package potluck.coordinator.attempt;

import java.io.ByteArrayOutputStream;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.allocation.StepReport;
import potluck.protocol.job.StepOrder;

/**
 * Counts a step's ranks at each barrier of PMI, and gathers what they have put. After an agent has restarted, its node
 * reports every arrival again, and may have missed the end of the latest barrier.
 */
final class Barriers {
    // MPI has a few in all. A node that names one far ahead only costs memory.
    private static final int MOST_OPEN = 64;

    private record Open(BitSet ranks, ByteArrayOutputStream pairs) {}

    private final int ranks;
    private final Map<Integer, Open> open = new HashMap<>();
    private StepOrder.@Nullable EndBarrier latest;

    Barriers(int ranks) {
        this.ranks = ranks;
    }

    /** Gives the order that ends the barrier, if the arrival completes it. */
    synchronized Optional<StepOrder.EndBarrier> arrive(StepReport.AtBarrier arrival) {
        int ended = latest == null ? 0 : latest.barrier();
        if (arrival.barrier() <= ended || arrival.barrier() > ended + MOST_OPEN) return Optional.empty();
        Open barrier =
                open.computeIfAbsent(arrival.barrier(), number -> new Open(new BitSet(), new ByteArrayOutputStream()));
        if (barrier.ranks().get(arrival.rank())) return Optional.empty();
        barrier.ranks().set(arrival.rank());
        barrier.pairs().writeBytes(arrival.pairs());
        if (barrier.ranks().cardinality() < ranks) return Optional.empty();
        open.remove(arrival.barrier());
        latest = new StepOrder.EndBarrier(arrival.barrier(), barrier.pairs().toByteArray());
        return Optional.of(latest);
    }

    /** The order that has ended this arrival's barrier already, if its rank may still be waiting for that. */
    synchronized Optional<StepOrder.EndBarrier> missedBy(StepReport.AtBarrier arrival) {
        return Optional.ofNullable(latest).filter(end -> end.barrier() == arrival.barrier());
    }
}
