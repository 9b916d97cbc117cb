package potluck.core.reservation;

import java.util.List;
import potluck.core.JobId;
import potluck.core.NodeId;

/** What the caller of {@link Reservations#step} must do, in order. */
public sealed interface Effect {
    /** The message may be lost, repeated or overtaken. */
    record Send(NodeId to, Message message) implements Effect {}

    /** The reason has changed, and has lasted long enough to be worth telling. */
    record Waiting(JobId job, WaitReason reason) implements Effect {}

    /** Every commit is confirmed. The home node comes first, then the near one. */
    record Start(Attempt attempt, List<Allotment> allotments) implements Effect {
        public Start {
            allotments = List.copyOf(allotments);
        }
    }

    /**
     * A started attempt has lost a node; at most once for each attempt. The other nodes stay committed until
     * {@link Event.Finish} or {@link Event.Retry}. The node is the submitter itself when it was the one that stalled.
     */
    record Lost(Attempt attempt, NodeId node, String reason) implements Effect {}

    /** Another submitter's job has lacked something at a node of this started attempt; at most once for each attempt. */
    record Wanted(Attempt attempt) implements Effect {}

    /** A node of a patient attempt has stopped answering, or with {@code answers} has begun again. */
    record Reach(Attempt attempt, NodeId node, boolean answers) implements Effect {}

    /** A patient commit of this node has been granted or renewed. */
    record Leased(GrantedLease lease) implements Effect {}

    /** The job's wait has run out. Everything is released, and the job is forgotten. */
    record GaveUp(JobId job, WaitReason reason) implements Effect {}

    /** These resources of this node, with the slots that have these numbers, are now the attempt's. Comes before the message that confirms it. */
    record Committed(
            Attempt attempt,
            NodeId submitter,
            List<Integer> slotIndexes,
            ResourceVector resources,
            List<Integer> gpuIndexes)
            implements Effect {
        public Committed {
            slotIndexes = List.copyOf(slotIndexes);
        }
    }

    /** Exactly once for each {@link Committed}. The slots stay taken until {@link Event.ProcessesEnded}. */
    record Kill(Attempt attempt) implements Effect {}
}
