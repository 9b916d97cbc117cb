package potluck.core.reservation;

import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/** One attempt's entry in a worker's {@link Ledger}. */
final class Reservation {
    /** The one order of jobs that every node agrees on. */
    static final Comparator<Reservation> BY_TURN = Comparator.<Reservation, Boolean>comparing(r -> r.hold.outOfTurn())
            .thenComparingLong(r -> r.hold.stamp())
            .thenComparing(r -> r.attempt().job())
            // A job's new attempt must not queue behind an old one whose release is still on its way.
            .thenComparingInt(r -> -r.attempt().number());

    final NodeId submitter;
    final Message.Ticket ticket;
    Message.Hold hold;
    Message.Header latest;
    Message.State state = Message.State.HOLDING;
    ResourceVector resources = ResourceVector.NONE;
    List<Integer> slotIndexes = List.of();
    List<Integer> gpuIndexes = List.of();
    String reason = "";
    long patienceMillis;
    long committedAtMillis;
    /** Jobs that began here before then are earlier than this one. It never moves back, however the clocks drift. */
    long waitingSinceMillis = Long.MIN_VALUE;

    long expiresAtMillis;
    boolean released;
    /** If its commit came just after a borrower's, it keeps its turn so long, for the job's next attempt. */
    long overtakenUntilMillis = Long.MIN_VALUE;

    boolean wanted;
    boolean reportDue;

    Reservation(NodeId submitter, Message.Ticket ticket, Message.Hold hold) {
        this.submitter = submitter;
        this.ticket = ticket;
        this.hold = hold;
        this.latest = hold.header();
    }

    Attempt attempt() {
        return latest.attempt();
    }

    boolean isQueued() {
        return state == Message.State.HOLDING || state == Message.State.REFUSED;
    }

    /** Whether its resources are committed, and not yet free again. */
    boolean occupies() {
        return state == Message.State.COMMITTED || state == Message.State.ENDING;
    }

    boolean hasATurn(long nowMillis) {
        return isQueued() || nowMillis < overtakenUntilMillis;
    }

    /** Whether it is queued, and would take more than it has. */
    boolean isShort() {
        return state == Message.State.HOLDING && !resources.covers(hold.need().resources());
    }

    Message.@Nullable Loan loan() {
        Message.Loan loan = hold.loan();
        return loan != null && loan.ticket().equals(ticket) ? loan : null;
    }

    /** What a hold lends to any job, because it yields. */
    ResourceVector yielded() {
        Message.Loan loan = loan();
        return loan != null && loan.untilClockMillis() == Message.Loan.OPEN ? loan.resources() : ResourceVector.NONE;
    }

    boolean isAheadOf(Reservation other) {
        return BY_TURN.compare(this, other) < 0;
    }

    /** When it should be over if it starts at that time, or {@link Long#MAX_VALUE} if nothing limits its time. */
    long expectedEndMillis(long startMillis, Timing timing, Limits limits) {
        long runMillis = limits.runMillisOf(hold.need().runMillis());
        return runMillis == 0 ? Long.MAX_VALUE : startMillis + timing.occupancyMillis(runMillis);
    }

    boolean belongsTo(NodeId node, Message.Header header) {
        return submitter.equals(node) && latest.incarnation() == header.incarnation();
    }

    /** A commit stays its submitter's when that restarts. */
    boolean answersTo(NodeId node, Message.Header header) {
        return belongsTo(node, header) || (submitter.equals(node) && occupies());
    }

    GrantedLease asLease() {
        return new GrantedLease(
                submitter,
                ticket,
                hold,
                resources,
                slotIndexes,
                gpuIndexes,
                patienceMillis,
                committedAtMillis,
                expiresAtMillis);
    }

    /** Takes the request as the one to answer, unless it is a duplicate or has been overtaken. */
    boolean accept(Message.Header header) {
        if (header.incarnation() == latest.incarnation() && header.sequence() <= latest.sequence()) return false;
        latest = header;
        reportDue = true;
        return true;
    }

    void become(Message.State newState, ResourceVector newResources, String newReason) {
        reportDue |= state != newState || !resources.equals(newResources);
        state = newState;
        resources = newResources;
        reason = newReason;
    }
}
