package potluck.core.reservation;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/**
 * What a job needs. Its sets are only ever searched, so their order decides nothing.
 *
 * @param ranksPerNode the most ranks on one node, or 0 for any number
 * @param perRank what each rank takes, which is at least one slot
 * @param eachNode one rank on every eligible, accepting node with room for it; the rank counts are then ignored
 * @param home the node whose slot rank 0 must have; ignored while it is paused, ineligible or too small for a rank
 * @param near a node to fill first, without waiting for it
 * @param preferredGroups the job stays inside the first of these that it fits in now, if any
 * @param waitMillis how long to wait for a start: negative for ever, 0 for one round of asking
 * @param perNode what it takes of each node that it uses, on top of its ranks' part; this has no slots
 * @param wholeNodes it takes every slot of each node that it uses, however few ranks it has there
 * @param runMillis its time limit, or 0 for none; only an estimate here, since others enforce it
 * @param patienceMillis how long one of its nodes may be out of reach, or 0 for the usual few seconds
 */
public record Demand(
        int minRanks,
        int maxRanks,
        int ranksPerNode,
        ResourceVector perRank,
        boolean eachNode,
        @Nullable NodeId home,
        @Nullable NodeId near,
        Set<NodeId> eligible,
        List<Set<NodeId>> preferredGroups,
        long waitMillis,
        ResourceVector perNode,
        boolean wholeNodes,
        long runMillis,
        long patienceMillis) {
    public Demand {
        Bounds.require("patienceMillis", patienceMillis, 0, Limits.MAX_PATIENCE_MILLIS);
        if (!eachNode) {
            Bounds.require("minRanks", minRanks, 1, Integer.MAX_VALUE);
            Bounds.require("maxRanks", maxRanks, minRanks, Integer.MAX_VALUE);
        }
        Bounds.require("ranksPerNode", ranksPerNode, 0, Integer.MAX_VALUE);
        Bounds.require("perRank.slots", perRank.slots(), 1, Integer.MAX_VALUE);
        Bounds.require("perNode.slots", perNode.slots(), 0, 0);
        Bounds.require("runMillis", runMillis, 0, Long.MAX_VALUE);
        eligible = Set.copyOf(eligible);
        preferredGroups = preferredGroups.stream().map(Set::copyOf).toList();
        waitMillis = Math.min(waitMillis, Bounds.DURATION_MILLIS);
        runMillis = Math.min(runMillis, Bounds.DURATION_MILLIS);
    }

    public int cpusPerRank() {
        return perRank.slots();
    }

    Demand narrowedTo(int ranks, Set<NodeId> nodes) {
        return new Demand(
                ranks,
                ranks,
                ranksPerNode,
                perRank,
                eachNode,
                home,
                near,
                nodes,
                List.of(),
                waitMillis,
                perNode,
                wholeNodes,
                runMillis,
                patienceMillis);
    }
}
