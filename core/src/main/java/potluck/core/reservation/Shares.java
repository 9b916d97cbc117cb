package potluck.core.reservation;

import java.util.ArrayList;
import java.util.List;

/** Shares a node's free resources among its queue, one hold after another in the order of their turns. */
final class Shares {
    private record Lender(ResourceVector kept, Message.Loan loan) {}

    private final List<Lender> lenders = new ArrayList<>();

    private ResourceVector unheldButByLenders;

    Shares(ResourceVector free) {
        unheldButByLenders = free;
    }

    /** What any job may have, after the holds so far. */
    ResourceVector spare() {
        return availableUntil(Long.MAX_VALUE);
    }

    /** What the next job may have, with what earlier ones lend to a job that ends at this time. */
    ResourceVector availableUntil(long endMillis) {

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

        Message.Loan loan = reservation.loan();
        if (loan == null) unheldButByLenders = unheldButByLenders.minus(kept);
        else lenders.add(new Lender(kept, loan));
    }
}
