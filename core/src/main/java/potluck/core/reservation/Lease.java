package potluck.core.reservation;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A submitter's commit at one worker, from asking for it until it is released. */
final class Lease {
    final Allotment allotment;

    private final Submitter submitter;
    private final Attempt attempt;
    private final Resources resources;
    private final Message.Ticket ticket;
    private final Exchange exchange;
    private long seenClockMillis;
    private long seenAtMillis;
    private long trustedUntilMillis;
    private boolean confirmed;
    private @Nullable String failure;

    Lease(Submitter submitter, Attempt attempt, Claim claim, Allotment allotment, Resources resources) {
        Message.Report held = Objects.requireNonNull(claim.exchange.report());
        this.submitter = submitter;
        this.attempt = attempt;
        this.allotment = allotment;
        this.resources = resources;
        this.ticket = held.ticket();
        this.exchange = new Exchange(submitter, attempt);
        this.seenClockMillis = held.worker().clockMillis();
        this.seenAtMillis = claim.exchange.heardAtMillis();
        this.trustedUntilMillis = submitter.nowMillis() + submitter.timing().silenceMillis();
    }

    void onReport(Message.Report report, long nowMillis) {
        if (failure != null || !exchange.accept(report, nowMillis)) return;
        if (report.ticket().incarnation() != ticket.incarnation()) {
            failure = "its agent restarted";
        } else if (report.state() != Message.State.COMMITTED) {
            failure = report.reason().isEmpty() ? "it no longer keeps the job's slots" : report.reason();
        } else {
            seenClockMillis = report.worker().clockMillis();
            seenAtMillis = nowMillis;
            // Counted from the asking, since the answer may have lain in a queue while this machine slept.
            long lifeMillis = Math.min(submitter.timing().silenceMillis(), Timing.atLeast(report.leaseLeftMillis()));
            long untilMillis = Math.min(report.header().sentAtMillis(), nowMillis) + lifeMillis;
            // A request that was held up in an outage proves less than the one before it, which still holds.
            trustedUntilMillis = confirmed ? Math.max(trustedUntilMillis, untilMillis) : untilMillis;
            confirmed = true;
            // After an outage the lease rests on an old report, and may not last until the next renewal.
            if (lifeMillis < submitter.timing().silenceMillis() / 2) exchange.change();
        }
    }

    void renew(Message.Usage usage) {
        if (failure() != null) return;
        Message.Header header = exchange.nextRequest();
        if (header == null) return;
        submitter
                .outbox()
                .send(allotment.node(), new Message.Commit(header, ticket, resources, usage, seenClockMillis));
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
            failure = "it has not answered for " + submitter.timing().silenceMillis() / 1000 + " s";
            markSilent();
        }
        return failure;
    }

    void markSilent() {
        Member member = submitter.pool().member(allotment.node());
        if (member != null) member.missed(submitter.nowMillis());
    }

    void release(boolean fences, long nowMillis) {
        long lapsedAtMillis = seenAtMillis + submitter.timing().waitOutMillis();
        submitter.releases().releaseCommit(attempt, allotment.node(), lapsedAtMillis, fences, nowMillis);
    }
}
