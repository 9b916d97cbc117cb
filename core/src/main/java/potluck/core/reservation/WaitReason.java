package potluck.core.reservation;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.core.Text;

/**
 * Why a job has not started.
 *
 * @param wantedSlots the least that it can start with
 * @param heldSlots what it holds toward that; for {@link Kind#POOL_TOO_SMALL}, what it could get
 * @param eligibleSlots all the slots of the accepting nodes that it may use
 * @param poolSlots all the slots of all accepting nodes
 * @param limit the policy's number, for the kinds that are about one; else 0
 * @param lacking what the job asks for, if it lacks something other than slots
 * @param blocker a job in its way, if it waits for other jobs
 */
public record WaitReason(
        Kind kind,
        int wantedSlots,
        int heldSlots,
        int eligibleSlots,
        int poolSlots,
        int limit,
        @Nullable Asked lacking,
        Message.@Nullable Blocker blocker) {
    public record Asked(ResourceVector perRank, ResourceVector perNode) {
        String kinds() {
            return perRank.atLeast(perNode).otherKinds();
        }

        String amounts() {
            String forRanks = perRank.otherAmounts() + " for each rank";
            String forNodes = perNode.otherAmounts() + " on each node";
            if (perRank.otherKinds().isEmpty()) return forNodes;
            return perNode.otherKinds().isEmpty() ? forRanks : forRanks + " and " + forNodes;
        }
    }

    public enum Kind {
        /** In slots or in any other resource. */
        POOL_TOO_SMALL,
        SLOTS_BUSY,
        /** Slots are free for it, but not the other resources to go with them. */
        RESOURCES_BUSY,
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
        return new WaitReason(kind, wantedSlots, heldSlots, eligibleSlots, poolSlots, limit, lacking, job);
    }

    /** A fragment that follows "the job". Nodes go by their ids. */
    public String describe() {
        return describe(NodeId::value);
    }

    /** A fragment that follows "the job". */
    public String describe(Function<NodeId, String> names) {
        if (blocker == null) return lack();

        return lack() + "; job " + blocker.job().whole() + " of " + names.apply(blocker.submitter())
                + (blocker.running() ? " is in its way" : " waits ahead of it");
    }

    private String lack() {
        String has = "has " + heldSlots + " of " + Text.count(wantedSlots, "slot");
        String needs = "needs " + Text.count(wantedSlots, "slot");
        return switch (kind) {
            case POOL_TOO_SMALL -> needs + "; " + shortage() + ", so it starts when a volunteer joins";
            case SLOTS_BUSY -> has + "; other jobs have the rest of the " + eligibleSlots + " that it may use";
            case RESOURCES_BUSY -> has + "; other jobs have the " + lacked(" that it needs");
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

    private String lacked(String afterKinds) {
        return lacking == null ? "rest" + afterKinds : lacking.kinds() + afterKinds + " (" + lacking.amounts() + ")";
    }

    private String shortage() {
        if (lacking != null)
            return "the nodes that it may use lend too " + (lacking.kinds().equals("GPUs") ? "few " : "little ")
                    + lacked("");
        String owner = eligibleSlots == poolSlots ? "the pool has " : "the nodes that it may use have ";
        if (eligibleSlots < wantedSlots) return owner + "only " + eligibleSlots;
        return owner + eligibleSlots + ", but only " + heldSlots + " fit its ranks per node and CPUs per rank";
    }
}
