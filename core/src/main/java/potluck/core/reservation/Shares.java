package potluck.core.reservation;

import java.util.ArrayList;
import java.util.List;

/** Shares a node's free resources among its queue, one hold after another in the order of their turns. */
final class Shares {
    private final List<Reservation> lenders = new ArrayList<>();
    private Resources unheld;
    private Resources unheldButByLenders;

    Shares(Resources free) {
        unheld = free;
        unheldButByLenders = free;
    }

    /** What no hold so far keeps. */
    Resources unheld() {
        return unheld;
    }

    /** What the next job may have, with what earlier ones lend to a job that ends at this time. */
    Resources availableUntil(long endMillis) {
        if (endMillis == Long.MAX_VALUE) return unheld;
        Resources available = unheldButByLenders;
        for (Reservation lender : lenders) {
            Message.Loan loan = lender.loan();
            Resources lent = loan != null && endMillis <= loan.untilClockMillis() ? loan.resources() : Resources.NONE;
            available = available.minus(lender.kept().minus(lent));
        }
        return available;
    }

    /** Takes account of a hold that has been given its share. */
    void add(Reservation reservation) {
        Resources kept = reservation.kept();
        if (kept.equals(Resources.NONE)) return;
        unheld = unheld.minus(kept);
        if (reservation.loan() == null) unheldButByLenders = unheldButByLenders.minus(kept);
        else lenders.add(reservation);
    }
}
