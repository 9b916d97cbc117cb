package potluck.core.reservation;

import org.jspecify.annotations.Nullable;

/** A waiting job's place in one worker's queue. */
final class Claim {
    final Member member;
    final Exchange exchange;

    /** The ranks that the node was thought to have room for when it was asked. */
    final int guessedRanks;

    private final Submitter submitter;
    private Message.@Nullable Need need;
    private Message.Standing standing = Message.Standing.IN_TURN;
    private Resources onLoan = Resources.NONE;
    private long lentUntilMillis = ExpectedStart.UNKNOWN;

    Claim(Submitter submitter, Attempt attempt, Member member, int guessedRanks) {
        this.submitter = submitter;
        this.member = member;
        this.guessedRanks = guessedRanks;
        this.exchange = new Exchange(submitter, attempt);
    }

    /**
     * Sends the request if it has changed, or is due for a retransmission or a renewal.
     *
     * @param startMillis when the job expects to start, or {@link ExpectedStart#UNKNOWN}
     */
    void ask(
            long stamp,
            Message.Need newNeed,
            Message.Standing newStanding,
            boolean home,
            Message.Usage usage,
            long startMillis) {
        if (!newNeed.equals(need) || newStanding != standing) exchange.change();
        need = newNeed;
        standing = newStanding;
        boolean lends = standing == Message.Standing.IN_TURN && startMillis > submitter.nowMillis();
        Resources lendable = lends ? reported() : Resources.NONE;
        if (isNews(lendable, startMillis)) exchange.change();
        Message.Header header = exchange.nextRequest();
        if (header != null) {
            onLoan = lendable;
            lentUntilMillis = startMillis;
            submitter
                    .outbox()
                    .send(
                            member.id,
                            new Message.Hold(header, stamp, newNeed, standing, home, usage, lends ? loan() : null));
        }
        if (isOverdue()) member.missed(submitter.nowMillis());
    }

    /** Whether the node should hear of the loan before the next renewal: there is more to lend, or less time. */
    private boolean isNews(Resources lendable, long startMillis) {
        if (lendable.slots() > 0 && !onLoan.covers(lendable)) return true;
        // Each report dates the start a little differently, by up to the time between two renewals.
        return onLoan.slots() > 0 && startMillis + 2 * submitter.timing().renewMillis() < lentUntilMillis;
    }

    private Message.@Nullable Loan loan() {
        Message.Report report = exchange.report();
        if (report == null) return null;
        // The node's clock showed this no later than the report came, so the loan errs on the short side.
        long untilClockMillis =
                report.worker().clockMillis() + Timing.atLeast(lentUntilMillis - exchange.heardAtMillis());
        return new Message.Loan(report.ticket(), onLoan, untilClockMillis);
    }

    /** What the node last said that it holds. */
    Resources reported() {
        Message.Report report = exchange.report();
        if (need == null || report == null || report.state() != Message.State.HOLDING) return Resources.NONE;
        return report.resources().atMost(need.resources());
    }

    /** What the job can count on. */
    Resources held() {
        return isOverdue() ? Resources.NONE : reported();
    }

    /** The node's latest report, unless the node has fallen silent. */
    Message.@Nullable Report freshReport() {
        return isOverdue() ? null : exchange.report();
    }

    /** An answer is to be expected any moment. */
    boolean isPending() {
        return !exchange.isAnswered() && !isOverdue();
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
