package potluck.core.reservation;

import java.util.List;
import potluck.core.NodeId;

/**
 * A patient commit as its worker has it: all that a later agent of the same machine needs to keep it.
 *
 * @param expiresAtMillis by the machine's clock, which goes on when its agent restarts
 */
public record GrantedLease(
        NodeId submitter,
        Message.Ticket ticket,
        Message.Hold hold,
        ResourceVector resources,
        List<Integer> slotIndexes,
        List<Integer> gpuIndexes,
        long patienceMillis,
        long committedAtMillis,
        long expiresAtMillis) {
    public GrantedLease {
        resources.requireWithinOneNode();
    }

    public Attempt attempt() {
        return hold.header().attempt();
    }
}
