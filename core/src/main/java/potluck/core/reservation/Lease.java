package potluck.core.reservation;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A submitter's commit at one worker, from asking for it until it is released. */
final class Lease {
    final Allotment allotment;

    private final Submitter submitter;
    private final Attempt attempt;
    private final ResourceVector resources;
    private final long patienceMillis;
    private final Timing timing;
    private final Exchange exchange;
    private Message.Ticket ticket = Message.Ticket.UNKNOWN;
    private long seenClockMillis = Long.MIN_VALUE;
    private long lapsedAtMillis;
    private long trustedUntilMillis;
    private boolean confirmed;
    private boolean answers = true;
    private @Nullable String failure;

    /** Without a {@code claim}, it was granted before this agent started. The attempt has {@code nodes} leases. */
    Lease(
            Submitter submitter,
            Attempt attempt,
            @Nullable Claim claim,
            Allotment allotment,
            ResourceVector resources,
            long patienceMillis,
            int nodes) {
        this.submitter = submitter;
        this.attempt = attempt;
        this.allotment = allotment;
        this.resources = resources;
        this.patienceMillis = patienceMillis;
        timing = submitter.timing().withPatience(patienceMillis);
        exchange = new Exchange(submitter, attempt, nodes);
        trustedUntilMillis = submitter.nowMillis() + timing.silenceMillis();
        lapsedAtMillis =
                (claim == null ? submitter.nowMillis() : claim.exchange.heardAtMillis()) + timing.waitOutMillis();
        if (claim == null) return;
        Message.Report held = Objects.requireNonNull(claim.exchange.report());
        ticket = held.ticket();
        seenClockMillis = held.worker().clockMillis();
    }

    void onReport(Message.Report report, long nowMillis) {
        if (!exchange.accept(report, nowMillis)) return;
        // A node that is known to have dropped the job need not be waited out for all its patience.
        if (report.state() == Message.State.ENDING || report.state() == Message.State.GONE)
            lapsedAtMillis =
                    Math.min(lapsedAtMillis, nowMillis + submitter.timing().waitOutMillis());
        if (failure != null) return;
        if (ticket.equals(Message.Ticket.UNKNOWN)) ticket = report.ticket();
        if (report.ticket().incarnation() != ticket.incarnation()) {
            failure = "its agent restarted";
        } else if (report.state() != Message.State.COMMITTED) {
            failure = report.reason().isEmpty() ? "it no longer keeps the job's slots" : report.reason();
        } else {
            seenClockMillis = report.worker().clockMillis();
            lapsedAtMillis = nowMillis + timing.waitOutMillis();
            // Counted from the asking, since the answer may have lain in a queue while this machine slept.
            long lifeMillis = Math.min(timing.silenceMillis(), Timing.atLeast(report.leaseLeftMillis()));
            long untilMillis = Math.min(report.header().sentAtMillis(), nowMillis) + lifeMillis;
            // A request that was held up in an outage proves less than the one before it, which still holds.
            trustedUntilMillis = confirmed ? Math.max(trustedUntilMillis, untilMillis) : untilMillis;
            confirmed = true;
            // After an outage the lease rests on an old report, and may not last until the next renewal.
            if (lifeMillis < submitter.timing().silenceMillis() / 2) exchange.change();
        }
    }

    void tellOfReach() {
        Timing usual = submitter.timing();
        if (timing.equals(usual) || answers != exchange.isSilentFor(usual.holdLeaseMillis())) return;
        answers = !answers;
        submitter.outbox().emit(new Effect.Reach(attempt, allotment.node(), answers));
    }

    void renew(Message.Usage usage) {
        if (failure() != null) return;
        Message.Header header = exchange.nextRequest();
        if (header == null) return;
        submitter
                .outbox()
                .send(
                        allotment.node(),
                        new Message.Commit(header, ticket, resources, usage, seenClockMillis, patienceMillis));
    }

    void askAgain() {
        exchange.change();
    }

    boolean isConfirmed() {
        return confirmed;
    }

    /** Whether another submitter's job has lacked something at the node. */
    boolean isWanted() {
        Message.Report report = exchange.report();
        return report != null && report.wanted();
    }

    /** How long this node has been late with a renewal. */
    long lateMillis() {
        return submitter.nowMillis() - exchange.dueAtMillis();
    }

    /** Why the slots can no longer be relied on, or null while they can. */
    @Nullable
    String failure() {
        if (failure == null && submitter.alarm().reached(trustedUntilMillis)) {
            failure = "it has not answered for " + timing.silenceMillis() / 1000 + " s";
            markSilent();
        }
        return failure;
    }

    void markSilent() {
        Member member = submitter.pool().member(allotment.node());
        if (member != null) member.missed(submitter.nowMillis());
    }

    void release(boolean fences, long nowMillis) {

        submitter.releases().releaseCommit(attempt, allotment.node(), lapsedAtMillis, fences, nowMillis);
    }
}
