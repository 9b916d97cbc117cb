package potluck.core.reservation;

import java.util.Comparator;
import java.util.List;
import potluck.core.NodeId;

/** One attempt's entry in a worker's {@link Ledger}. */
final class Reservation {
    /** The one order of jobs that every node agrees on. */
    static final Comparator<Reservation> BY_TURN = Comparator.<Reservation>comparingLong(r -> r.hold.stamp())
            .thenComparing(r -> r.attempt().job())
            // A job's new attempt must not queue behind an old one whose release is still on its way.
            .thenComparingInt(r -> -r.attempt().number());

    final NodeId submitter;
    final Message.Ticket ticket;
    Message.Hold hold;
    Message.Header latest;
    Message.State state = Message.State.HOLDING;
    int slots;
    List<Integer> slotIndexes = List.of();
    String reason = "";
    long committedAtMillis;
    long expiresAtMillis;
    boolean released;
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

    boolean belongsTo(NodeId node, Message.Header header) {
        return submitter.equals(node) && latest.incarnation() == header.incarnation();
    }

    /** Takes the request as the one to answer, unless it is a duplicate or has been overtaken. */
    boolean accept(Message.Header header) {
        if (header.sequence() <= latest.sequence()) return false;
        latest = header;
        reportDue = true;
        return true;
    }

    void become(Message.State newState, int newSlots, String newReason) {
        reportDue |= state != newState || slots != newSlots;
        state = newState;
        slots = newSlots;
        reason = newReason;
    }
}
