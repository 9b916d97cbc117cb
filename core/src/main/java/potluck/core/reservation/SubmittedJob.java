package potluck.core.reservation;

import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;

/** One of this node's own jobs. It is parked, searching for slots, or has a commitment. */
final class SubmittedJob {
    private static final long UNSTAMPED = 0;

    private final Submitter submitter;
    private Attempt attempt;
    private Fit fit;
    private Wait wait;
    private long stamp = UNSTAMPED;
    private boolean retried;
    private boolean fenced;
    private int commitTimeouts;
    /** Outlasts a round of commits that fails, as the stamp does. */
    private @Nullable Yielding yielding;

    private @Nullable SlotSearch search;
    private @Nullable Commitment commitment;

    SubmittedJob(Submitter submitter, JobId id, Demand demand, long nowMillis) {
        this.submitter = submitter;
        this.attempt = new Attempt(id, 1);
        this.fit = new Fit(demand, submitter.pool());
        this.wait = new Wait(submitter, id, nowMillis);
    }

    void takeUp(Attempt earlier, List<Allotment> allotments) {
        attempt = allotments.isEmpty() ? earlier.next() : earlier;
        if (!allotments.isEmpty())
            commitment = new Commitment(submitter, earlier, allotments, fit.demand.patienceMillis());
    }

    int committedSlots() {
        return commitment == null ? 0 : commitment.slots();
    }

    /** Whether the submitter's later jobs must wait for this one. */
    boolean hasTheTurn() {
        return search != null
                ? search.isInTurn() && !search.isYielding()
                : commitment != null && !commitment.hasStarted();
    }

    /** Returns whether the report is about a claim or lease that the job still wants. */
    boolean onReport(NodeId from, Message.Report report, long nowMillis) {
        if (!report.header().attempt().equals(attempt)) return false;
        if (commitment != null) return commitment.onReport(from, report, nowMillis);
        return search != null && search.onReport(from, report, nowMillis);
    }

    void onSlotsFreed(NodeId node) {
        if (search != null) search.tip(node);
    }

    /** Only the node's own answer can say what became of the job's slots there. */
    void onPeerChanged(NodeId node) {
        onSlotsFreed(node);
        if (search != null) search.askAgain(node);
        if (commitment != null) commitment.askAgain(node);
    }

    void reconsider(Demand demand, long nowMillis) {
        // A job that was held has not been waiting for slots.
        if (fit.demand.waitMillis() < 0 && demand.waitMillis() >= 0) wait.restart();
        fit = new Fit(demand, submitter.pool());
        if (commitment != null && !commitment.hasStarted() && !commitment.suits(fit)) {
            release(false, nowMillis);
        }
    }

    void retry(Demand demand, boolean clean, long nowMillis) {
        if (commitment == null || !commitment.hasStarted()) {
            reconsider(demand, nowMillis);
            return;
        }
        release(!clean, nowMillis);
        fit = new Fit(demand, submitter.pool());
        wait = new Wait(submitter, attempt.job(), nowMillis);
        yielding = null;
        retried = true;
        fenced = !clean;
        commitTimeouts = 0;
    }

    /** Gives up every hold and commit. What follows is a new attempt if any commit was asked for. */
    void release(boolean fences, long nowMillis) {
        if (search != null) search.release(nowMillis);
        search = null;
        if (commitment == null) return;
        commitment.release(fences, nowMillis);
        commitment = null;
        attempt = attempt.next();
    }

    void advanceCommitment() {
        if (commitment == null) return;
        Commitment.Outcome outcome = commitment.advance();
        if (outcome == Commitment.Outcome.TIMED_OUT) commitTimeouts++;
        if (outcome == Commitment.Outcome.TIMED_OUT || outcome == Commitment.Outcome.REFUSED) {
            release(false, submitter.nowMillis());
        }
    }

    /**
     * Looks for slots, if the job needs any and may. Returns false if it has given up.
     *
     * @param ahead the submitter's earlier job that has the turn, if any
     * @param passes it may try to start before that one
     * @param usedSlots committed to the submitter's other jobs
     */
    boolean advanceWait(@Nullable SubmittedJob ahead, boolean passes, int usedSlots) {
        if (commitment != null) return true;
        refit();
        if (fenced) {
            // The time spent on the old attempt is not the pool's doing, so it does not count as waiting.
            wait.restart();
            fenced = submitter.releases().isFenced(attempt.job());
        }
        WaitReason obstacle = fit.obstacle(submitter.pool().limits(), usedSlots);
        if (obstacle != null) {
            park();
            return keepWaiting(obstacle, true, () -> true);
        }
        if (ahead != null && passes) return seekSlots(false, usedSlots + ahead.leastSlots());
        if (ahead != null) {
            park();
            return keepWaiting(fit.reason(WaitReason.Kind.BEHIND_OWN_JOBS, 0, 0), false, ahead::isSettled);
        }
        return seekSlots(true, usedSlots);
    }

    /** Whether the job would be over before the earlier one expects to start, and leaves it enough of the allowance. */
    boolean mayPass(SubmittedJob ahead, int usedSlots) {
        long runMillis = fit.demand.runMillis();
        if (runMillis == 0 || commitment != null || fenced || ahead.search == null) return false;
        if (submitter.nowMillis() + submitter.timing().occupancyMillis(runMillis) > ahead.search.expectedStartMillis())
            return false;
        refit();
        return fit.obstacle(submitter.pool().limits(), usedSlots + ahead.leastSlots()) == null;
    }

    int leastSlots() {
        return fit.leastSlots(submitter.pool().limits());
    }

    private void refit() {
        if (fit.poolVersion != submitter.pool().version()) fit = new Fit(fit.demand, submitter.pool());
    }

    private boolean seekSlots(boolean inTurn, int usedSlots) {
        if (search != null && search.isInTurn() != inTurn) park();
        if (inTurn && stamp == UNSTAMPED) stamp = submitter.clock().stamp();
        if (yielding == null) yielding = new Yielding(submitter);
        if (search == null)
            search = new SlotSearch(
                    submitter, attempt, inTurn ? stamp : submitter.clock().stamp(), fit, inTurn, yielding);
        Map<Claim, Integer> chosen = search.advance(fit, usedSlots, !fenced);
        if (chosen.isEmpty()) {
            WaitReason reason = inTurn ? search.reason() : fit.reason(WaitReason.Kind.BEHIND_OWN_JOBS, 0, 0);
            if (fenced)
                reason = fit.reason(WaitReason.Kind.OLD_ATTEMPT, reason.heldSlots() / fit.demand.cpusPerRank(), 0);
            return keepWaiting(reason, false, this::isSettled);
        }
        release(false, submitter.nowMillis());
        commitment = new Commitment(
                submitter,
                attempt,
                fit,
                chosen,
                usedSlots,
                submitter.timing().commitMillis(commitTimeouts, chosen.size()));
        advanceCommitment();
        return true;
    }

    /** A job that is not its submitter's next keeps no place in the pool's order, or a long queue would hog it. */
    private void park() {
        release(false, submitter.nowMillis());
        yielding = null;
        if (!retried) stamp = UNSTAMPED;
    }

    private boolean isSettled() {
        return search != null && search.isSettled();
    }

    private boolean keepWaiting(WaitReason reason, boolean certain, BooleanSupplier settled) {
        if (!fenced && wait.isOver(fit.demand.waitMillis(), settled)) {
            release(false, submitter.nowMillis());
            submitter.outbox().emit(new Effect.GaveUp(attempt.job(), reason));
            return false;
        }
        wait.explain(reason, certain);
        return true;
    }
}
