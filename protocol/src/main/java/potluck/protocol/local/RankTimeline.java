package potluck.protocol.local;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One traced launch, as its job's page draws it.
 *
 * @param clockErrorSeconds the most by which a node's times can be off
 */
public record RankTimeline(
        int step, @Nullable Integer task, String command, double seconds, double clockErrorSeconds, List<Lane> lanes) {
    /** For each equal part of the time, the percentage that the rank was in MPI; -1 where it was not running. */
    public record Lane(int rank, String node, List<Integer> inMpi) {}
}
