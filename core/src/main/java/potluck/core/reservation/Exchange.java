package potluck.core.reservation;

import org.jspecify.annotations.Nullable;

/** A submitter's conversation with one worker about one attempt: when to speak, and which report is the latest. */
final class Exchange {
    private final Submitter submitter;
    private final Attempt attempt;
    private final int nodes;
    private long firstSequence = Long.MAX_VALUE;
    private long changedSequence = Long.MAX_VALUE;
    private boolean changed = true;
    private int unanswered;
    private long unansweredSinceMillis;
    private long sentAtMillis;
    private long heardAtMillis;
    private Message.@Nullable Report report;

    /** The attempt has about {@code nodes} of these. */
    Exchange(Submitter submitter, Attempt attempt, int nodes) {
        this.nodes = nodes;
        this.submitter = submitter;
        this.attempt = attempt;
    }

    /** Has the next request sent at once. */
    void change() {
        changed = true;
    }

    /** The header for a request that is due now, or null if none is. */
    Message.@Nullable Header nextRequest() {
        if (!changed && !submitter.alarm().reached(dueAtMillis())) return null;
        sentAtMillis = submitter.nowMillis();
        Message.Header header = submitter.outbox().header(attempt, sentAtMillis);
        firstSequence = Math.min(firstSequence, header.sequence());
        if (changed) changedSequence = header.sequence();
        changed = false;
        if (unanswered == 0) unansweredSinceMillis = sentAtMillis;
        unanswered = Math.min(unanswered + 1, Short.MAX_VALUE);
        submitter.alarm().wakeAt(dueAtMillis());
        return header;
    }

    long dueAtMillis() {
        Timing timing = submitter.timing();
        return sentAtMillis + (unanswered == 0 ? timing.renewMillis() : timing.backoffMillis(unanswered, nodes));
    }

    /** Keeps the report unless a later one has come, or it answers a request from before this exchange. */
    boolean accept(Message.Report newer, long nowMillis) {
        long sequence = newer.header().sequence();
        if (sequence < firstSequence) return false;
        boolean answersMore = report == null || sequence > report.header().sequence();
        if (report != null && !answersMore) {
            // Incarnations have no order, so only the answer to a later request shows that another has taken over.
            boolean sameWorker = newer.ticket().incarnation() == report.ticket().incarnation();
            if (sequence < report.header().sequence() || !sameWorker || newer.version() <= report.version())
                return false;
        }
        report = newer;
        heardAtMillis = nowMillis;
        if (answersMore) unanswered = sequence >= changedSequence ? 0 : unanswered;
        return true;
    }

    Message.@Nullable Report report() {
        return report;
    }

    long heardAtMillis() {
        return heardAtMillis;
    }

    /** Whether the worker has answered what is now being asked. */
    boolean isAnswered() {
        return !changed && report != null && report.header().sequence() >= changedSequence;
    }

    boolean isSilentFor(long millis) {
        return unanswered > 0 && submitter.alarm().reached(unansweredSinceMillis + millis);
    }
}
