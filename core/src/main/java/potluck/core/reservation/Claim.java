package potluck.core.reservation;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A waiting job's place in one worker's queue. */
final class Claim {
    /** All that the claim should hold from that time on. */
    record Expected(long atMillis, ResourceVector resources) {}

    final Member member;
    final Exchange exchange;

    /** The ranks that the node was thought to have room for when it was asked. */
    final int guessedRanks;

    private final Submitter submitter;
    private final long stamp;
    private final boolean outOfTurn;
    private Message.@Nullable Need need;
    private ResourceVector keeps = ResourceVector.NONE;
    private ResourceVector onLoan = ResourceVector.NONE;
    private long lentUntilMillis = ExpectedStart.UNKNOWN;

    Claim(Submitter submitter, Exchange exchange, long stamp, boolean outOfTurn, Member member, int guessedRanks) {
        this.submitter = submitter;
        this.stamp = stamp;
        this.outOfTurn = outOfTurn;
        this.member = member;
        this.guessedRanks = guessedRanks;
        this.exchange = exchange;
    }

    /**
     * Sends the request if it has changed, or is due for a retransmission or a renewal.
     *
     * @param startMillis when the job expects to start, {@link ExpectedStart#UNKNOWN}, or {@link Message.Loan#OPEN} if it yields
     */
    void ask(
            Message.Need newNeed,
            ResourceVector newKeeps,
            boolean home,
            Message.Usage usage,
            long startMillis,
            long waitedMillis) {
        if (!newNeed.equals(need) || !newKeeps.equals(keeps)) exchange.change();
        need = newNeed;
        keeps = newKeeps;
        boolean lends = startMillis > submitter.nowMillis();
        ResourceVector lendable = lends ? reported().atMost(keeps) : ResourceVector.NONE;
        if (isNews(lendable, startMillis)) exchange.change();
        Message.Header header = exchange.nextRequest();
        if (header != null) {
            onLoan = lendable;
            lentUntilMillis = startMillis;
            Message.Loan loan = lends ? loan() : null;
            submitter
                    .outbox()
                    .send(
                            member.id,
                            new Message.Hold(
                                    header, stamp, newNeed, keeps, outOfTurn, home, usage, loan, waitedMillis));
        }
        if (isOverdue()) member.missed(submitter.nowMillis());
    }

    /** What the node was last asked to keep from later jobs. */
    ResourceVector keeps() {
        return keeps;
    }

    /** Whether the node should hear of the loan before the next renewal: there is more to lend, or less time. */
    private boolean isNews(ResourceVector lendable, long startMillis) {
        if (lendable.slots() > 0 && !onLoan.covers(lendable)) return true;
        // Each report dates the start a little differently, by up to the time between two renewals.
        return onLoan.slots() > 0
                && startMillis < lentUntilMillis - 2 * submitter.timing().renewMillis();
    }

    private Message.@Nullable Loan loan() {
        Message.Report report = exchange.report();
        if (report == null) return null;
        if (lentUntilMillis == Message.Loan.OPEN) return new Message.Loan(report.ticket(), onLoan, Message.Loan.OPEN);
        // The node's clock showed this no later than the report came, so the loan errs on the short side.
        long untilClockMillis =
                report.worker().clockMillis() + Timing.atLeast(lentUntilMillis - exchange.heardAtMillis());
        return new Message.Loan(report.ticket(), onLoan, untilClockMillis);
    }

    /** What the node last said that it holds. */
    ResourceVector reported() {
        Message.Report report = exchange.report();
        if (need == null || report == null || report.state() != Message.State.HOLDING) return ResourceVector.NONE;
        return report.resources().atMost(need.resources());
    }

    /** What the job can count on. */
    ResourceVector held() {
        return isOverdue() ? ResourceVector.NONE : reported();
    }

    /** The node's forecast, by this node's clock. There is none while the node is silent. */
    List<Expected> forecast() {
        Message.Report report = exchange.report();
        if (report == null || report.forecast().isEmpty() || isOverdue()) return List.of();
        List<Expected> forecast = new ArrayList<>(report.forecast().size());
        for (Message.Prospect prospect : report.forecast()) {
            // Counted from the asking, so that a report that was held up does not put the start off.
            forecast.add(new Expected(report.header().sentAtMillis() + prospect.inMillis(), prospect.resources()));
        }
        return forecast;
    }

    /** What the node last said is in the job's way. */
    Message.@Nullable Obstruction obstruction() {
        Message.Report report = exchange.report();
        return report == null ? null : report.obstruction();
    }

    /** An answer is to be expected any moment. */
    boolean isPending() {
        return !exchange.isAnswered() && !isOverdue();
    }

    boolean hoursEndTooSoon() {
        Message.Report report = exchange.report();
        return report != null && report.reason().equals(Ledger.HOURS_END);
    }

    /** Waiting for this node is no use at present. */
    boolean isHopeless() {
        Message.Report report = exchange.report();
        return (report != null && report.state() == Message.State.REFUSED)
                || exchange.isSilentFor(submitter.timing().holdLeaseMillis());
    }

    private boolean isOverdue() {
        // One lost renewal is no reason to write off slots that are already held.
        Timing timing = submitter.timing();
        return exchange.isSilentFor(exchange.report() == null ? timing.retransmitMillis() : timing.renewMillis());
    }
}
