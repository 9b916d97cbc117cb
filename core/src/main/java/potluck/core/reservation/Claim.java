package potluck.core.reservation;

/** A waiting job's place in one worker's queue. */
final class Claim {
    final Member member;
    final Exchange exchange;

    /** The ranks that the node was thought to have room for when it was asked. */
    final int guessedRanks;

    private final Submitter submitter;
    private int wantedSlots;
    private boolean yielding;

    Claim(Submitter submitter, Attempt attempt, Member member, int guessedRanks) {
        this.submitter = submitter;
        this.member = member;
        this.guessedRanks = guessedRanks;
        this.exchange = new Exchange(submitter, attempt);
    }

    /** Sends the request if it has changed, or is due for a retransmission or a renewal. */
    void ask(long stamp, int slots, boolean nowYielding, boolean home, Message.Usage usage) {
        if (slots != wantedSlots || nowYielding != yielding) exchange.change();
        wantedSlots = slots;
        yielding = nowYielding;
        Message.Header header = exchange.nextRequest();
        if (header != null)
            submitter.outbox().send(member.id, new Message.Hold(header, stamp, slots, yielding, home, usage));
        if (isOverdue()) member.missed(submitter.nowMillis());
    }

    /** What the node last said that it holds. */
    int reportedSlots() {
        Message.Report report = exchange.report();
        return report != null && report.state() == Message.State.HOLDING ? Math.min(report.slots(), wantedSlots) : 0;
    }

    /** What the job can count on. */
    int heldSlots() {
        return isOverdue() ? 0 : reportedSlots();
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
