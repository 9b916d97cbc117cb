package potluck.core.reservation;

import java.util.ArrayList;
import java.util.List;

/** Shares a node's free resources among its queue, one hold after another in the order of their turns. */
final class Shares {
    private record Lender(ResourceVector kept, Message.Loan loan) {}

    private final List<Lender> lenders = new ArrayList<>();
    private ResourceVector unheld;
    private ResourceVector unheldButByLenders;

    Shares(ResourceVector free) {
        unheld = free;
        unheldButByLenders = free;
    }

    /** What no hold so far keeps. */
    ResourceVector unheld() {
        return unheld;
    }

    /** What the next job may have, with what earlier ones lend to a job that ends at this time. */
    ResourceVector availableUntil(long endMillis) {
        if (endMillis == Long.MAX_VALUE) return unheld;
        ResourceVector available = unheldButByLenders;
        for (Lender lender : lenders) {
            Message.Loan loan = lender.loan();
            ResourceVector lent = endMillis <= loan.untilClockMillis() ? loan.resources() : ResourceVector.NONE;
            available = available.minus(lender.kept().minus(lent));
        }
        return available;
    }

    /** Takes account of a hold that has been given its share. */
    void add(Reservation reservation, ResourceVector share) {
        ResourceVector kept = share.atMost(reservation.hold.keeps());
        if (kept.equals(ResourceVector.NONE)) return;
        unheld = unheld.minus(kept);
        Message.Loan loan = reservation.loan();
        if (loan == null) unheldButByLenders = unheldButByLenders.minus(kept);
        else lenders.add(new Lender(kept, loan));
    }
}
