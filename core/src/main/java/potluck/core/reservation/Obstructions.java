package potluck.core.reservation;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Tells a hold what stands in its way at this node. */
final class Obstructions {
    private Obstructions() {}

    /** Null if it has all that it asks for, or if no job is to blame. */
    static Message.@Nullable Obstruction of(Reservation held, Collection<Reservation> all, ResourceVector lent) {
        if (!held.isShort()) return null;
        Message.Blocker first = null;
        ResourceVector left = lent;
        for (Reservation other : all) {
            if (other.occupies()) {
                if (other.isAheadOf(held) || other.committedAtMillis <= held.waitingSinceMillis)
                    left = left.minus(other.resources);
            } else {
                ResourceVector kept = other.resources.atMost(other.hold.keeps()).minus(other.yielded());
                if (!other.isAheadOf(held) || kept.equals(ResourceVector.NONE)) continue;
                left = left.minus(kept);
            }
            Message.Blocker blocker =
                    new Message.Blocker(other.attempt().job(), other.submitter, other.hold.stamp(), other.occupies());
            if (first == null || Message.Blocker.BY_BLAME.compare(blocker, first) < 0) first = blocker;
        }
        return first == null ? null : new Message.Obstruction(first, left);
    }
}
