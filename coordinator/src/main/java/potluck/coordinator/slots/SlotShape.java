package potluck.coordinator.slots;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import potluck.coordinator.plan.Host;
import potluck.protocol.spec.JobSpec;

/**
 * A job as the reservations see it: so many units, each of which lies on one node. A unit is a rank, unless {@code
 * --nodes} makes it all of a node's ranks.
 */
record SlotShape(int minUnits, int maxUnits, int unitsPerNode, int ranksPerUnit, int slotsPerUnit) {
    static SlotShape of(JobSpec spec) {
        JobSpec.Ranks ranks = Objects.requireNonNullElse(spec.size().ranks(), new JobSpec.Ranks(1, 1));
        int nodes = spec.size().nodes();
        if (nodes == 0)
            return new SlotShape(
                    ranks.min(),
                    ranks.max(),
                    spec.size().ranksPerNode(),
                    1,
                    spec.size().slotsPerRank());
        int each = (ranks.min() + nodes - 1) / nodes;
        return new SlotShape(nodes, nodes, 1, each, each * spec.size().slotsPerRank());
    }

    /** How many units a node with so many slots can have. */
    int unitsIn(int slots) {
        return unitsPerNode > 0 ? Math.min(slots / slotsPerUnit, unitsPerNode) : slots / slotsPerUnit;
    }

    /** For a job that oversubscribes a pool with room for so many units. */
    SlotShape within(long units) {
        int most = (int) Math.max(1, Math.min(maxUnits, units));
        return new SlotShape(Math.min(minUnits, most), most, unitsPerNode, ranksPerUnit, slotsPerUnit);
    }

    /** Shares {@code ranks} out among parts whose ranks so far count units, in proportion to those. */
    static List<Host.Part> spread(List<Host.Part> parts, int ranks) {
        long units = parts.stream().mapToLong(Host.Part::ranks).sum();
        long left = ranks
                - parts.stream()
                        .mapToLong(part -> (long) ranks * part.ranks() / units)
                        .sum();
        List<Host.Part> spread = new ArrayList<>();
        for (Host.Part part : parts)
            spread.add(new Host.Part(
                    part.node(),
                    (int) ((long) ranks * part.ranks() / units) + (spread.size() < left ? 1 : 0),
                    part.slots()));
        return spread;
    }
}
