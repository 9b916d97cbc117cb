package potluck.core.reservation;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.core.Quantities;
import potluck.core.Text;

/**
 * Why a job has not started.
 *
 * @param wantedSlots the least that it can start with
 * @param heldSlots what it holds toward that; for {@link Kind#POOL_TOO_SMALL}, what it could get
 * @param eligibleSlots all the slots of the accepting nodes that it may use
 * @param poolSlots all the slots of all accepting nodes
 * @param limit the policy's number, for the kinds that are about one; else 0
 * @param lackingMemory what the job asks for, if memory is what it lacks
 * @param blocker a job in its way, if it waits for other jobs
 */
public record WaitReason(
        Kind kind,
        int wantedSlots,
        int heldSlots,
        int eligibleSlots,
        int poolSlots,
        int limit,
        @Nullable Memory lackingMemory,
        Message.@Nullable Blocker blocker) {
    /** In bytes. */
    public record Memory(long perRank, long perNode) {
        String describe() {
            String forRanks = Quantities.formatSize(perRank) + " for each rank";
            String forNodes = Quantities.formatSize(perNode) + " on each node";
            if (perRank == 0) return forNodes;
            return perNode == 0 ? forRanks : forRanks + " and " + forNodes;
        }
    }

    public enum Kind {
        /** In slots or in memory. */
        POOL_TOO_SMALL,
        SLOTS_BUSY,
        /** Slots are free for it, but not the memory to go with them. */
        MEMORY_BUSY,
        /** It takes whole nodes, and too few are empty. */
        NODES_BUSY,
        /** It lacks only the slot for rank 0. */
        HOME_BUSY,
        /** It cannot do without a node that is silent, or that turns it away. */
        NODE_UNAVAILABLE,
        /** It needs a node that will be taken back before its time limit ends. */
        HOURS_END,
        BEHIND_OWN_JOBS,
        /** The submitter's running jobs leave too little of its allowance. */
        SUBMITTER_LIMIT,
        OVER_RANK_LIMIT,
        OVER_SLOT_LIMIT,
        OLD_ATTEMPT,
        TOO_MANY_JOBS
    }

    WaitReason blaming(Message.@Nullable Blocker job) {
        return new WaitReason(kind, wantedSlots, heldSlots, eligibleSlots, poolSlots, limit, lackingMemory, job);
    }

    /** A fragment that follows "the job". Nodes go by their ids. */
    public String describe() {
        return describe(NodeId::value);
    }

    /** A fragment that follows "the job". */
    public String describe(Function<NodeId, String> names) {
        if (blocker == null) return lack();
        // The lanes of an array have its id, and a number after a hyphen.
        String job = blocker.job().value().replaceFirst("-.*", "");
        return lack() + "; job " + job + " of " + names.apply(blocker.submitter())
                + (blocker.running() ? " is in its way" : " waits ahead of it");
    }

    private String lack() {
        String has = "has " + heldSlots + " of " + Text.count(wantedSlots, "slot");
        String needs = "needs " + Text.count(wantedSlots, "slot");
        return switch (kind) {
            case POOL_TOO_SMALL -> needs + "; " + shortage() + ", so it starts when a volunteer joins";
            case SLOTS_BUSY -> has + "; other jobs have the rest of the " + eligibleSlots + " that it may use";
            case MEMORY_BUSY -> has + "; other jobs have the memory that it needs" + memory();
            case NODES_BUSY -> has + "; it needs nodes to itself, and other jobs are using them";
            case HOME_BUSY ->
                has + "; it waits only for a slot on this machine, for rank 0, which --anywhere does without";
            case NODE_UNAVAILABLE -> has + "; a node that it needs does not answer or turns it away";
            case HOURS_END -> has + "; a node that it needs is lent for less time than its --time asks";
            case BEHIND_OWN_JOBS -> has + "; an earlier job from this machine goes first";
            case SUBMITTER_LIMIT ->
                has + "; the pool allows one submitter " + Text.count(limit, "slot")
                        + ", so it starts when another job from this machine ends";
            case OVER_RANK_LIMIT -> needs + ", but the pool allows one job only " + Text.count(limit, "rank");
            case OVER_SLOT_LIMIT -> needs + ", but the pool allows one submitter only " + limit;
            case OLD_ATTEMPT -> has + "; it starts again once its last attempt has surely ended on every node";
            case TOO_MANY_JOBS -> needs + ", but this machine already has " + Text.count(limit, "unfinished job");
        };
    }

    private String memory() {
        return lackingMemory == null ? "" : " (" + lackingMemory.describe() + ")";
    }

    private String shortage() {
        if (lackingMemory != null) return "the nodes that it may use lend too little memory" + memory();
        String owner = eligibleSlots == poolSlots ? "the pool has " : "the nodes that it may use have ";
        if (eligibleSlots < wantedSlots) return owner + "only " + eligibleSlots;
        return owner + eligibleSlots + ", but only " + heldSlots + " fit its ranks per node and CPUs per rank";
    }
}
