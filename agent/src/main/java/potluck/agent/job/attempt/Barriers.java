package potluck.agent.job.attempt;

import java.io.ByteArrayOutputStream;
import java.util.BitSet;
import java.util.function.Consumer;

/** Counts a step's ranks at each barrier of PMI, and gathers what they have put. */
final class Barriers {
    private final int ranks;
    private final Consumer<byte[]> release;
    private final BitSet waiting = new BitSet();
    private final ByteArrayOutputStream pairs = new ByteArrayOutputStream();

    /** {@code release} must not block. */
    Barriers(int ranks, Consumer<byte[]> release) {
        this.ranks = ranks;
        this.release = release;
    }

    synchronized void arrive(int rank, byte[] put) {
        if (waiting.get(rank)) return;
        waiting.set(rank);
        pairs.writeBytes(put);
        if (waiting.cardinality() < ranks) return;
        release.accept(pairs.toByteArray());
        waiting.clear();
        pairs.reset();
    }
}
