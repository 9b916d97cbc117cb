package potluck.core.reservation;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;

/** The submitter's side: this node's own jobs, oldest first, of which one at a time competes for slots. */
final class Coordinator {
    private final Submitter submitter;
    private final KnownPool pool;
    private final Map<JobId, SubmittedJob> jobs = new LinkedHashMap<>();
    private boolean changed;
    private int kinSlots;

    Coordinator(Peer self, Timing timing, LogicalClock clock, Outbox outbox) {
        Alarm alarm = new Alarm();
        pool = new KnownPool(self);
        submitter = new Submitter(timing, clock, outbox, alarm, pool, new Releases(timing, outbox, alarm));
    }

    long nextDeadlineMillis() {
        return submitter.alarm().nextMillis();
    }

    void submit(JobId id, Demand demand, long nowMillis) {
        if (jobs.containsKey(id)) return;
        if (jobs.size() >= Bounds.JOBS) {
            WaitReason reason = new Fit(demand, pool).reason(WaitReason.Kind.TOO_MANY_JOBS, 0, Bounds.JOBS);
            submitter.outbox().emit(new Effect.GaveUp(id, reason));
            return;
        }
        jobs.put(id, new SubmittedJob(submitter, id, demand, nowMillis));
        changed = true;
    }

    void takeUp(Event.TakeUp earlier, long nowMillis) {
        JobId id = earlier.attempt().job();
        if (jobs.containsKey(id)) return;
        submit(id, earlier.demand(), nowMillis);
        submitter.alarm().reset(nowMillis);
        SubmittedJob job = jobs.get(id);
        if (job != null) job.takeUp(earlier.attempt(), earlier.allotments());
    }

    void reconsider(JobId id, Demand demand, long nowMillis) {
        SubmittedJob job = jobs.get(id);
        if (job != null) job.reconsider(demand, nowMillis);
        changed = true;
    }

    void retry(JobId id, Demand demand, boolean clean, long nowMillis) {
        SubmittedJob job = jobs.get(id);
        if (job != null) job.retry(demand, clean, nowMillis);
        changed = true;
    }

    void finish(JobId id, long nowMillis) {
        SubmittedJob job = jobs.remove(id);
        if (job != null) job.release(false, nowMillis);
        changed = true;
    }

    void noteKin(int slots) {
        kinSlots = slots;
        changed = true;
    }

    int usedSlots() {
        return jobs.values().stream().mapToInt(SubmittedJob::committedSlots).sum();
    }

    void configure(Event.Configure settings) {
        Outbox outbox = submitter.outbox();
        pool.setLimits(settings.limits());
        onPeerUp(new Peer(outbox.self(), outbox.incarnation(), settings.lent(), settings.accepting(), 0));
        changed = true;
    }

    void onPeerUp(Peer peer) {
        if (!pool.update(peer)) return;
        for (SubmittedJob job : jobs.values()) job.onPeerChanged(peer.id());
        changed = true;
    }

    void onPeerDown(NodeId node) {
        pool.remove(node);
        changed = true;
    }

    void noteSubmitter(NodeId node, long nowMillis) {
        Member member = pool.member(node);
        if (member != null) member.submitted(nowMillis);
    }

    void onReport(NodeId from, Message.Report report, long nowMillis) {
        Outbox outbox = submitter.outbox();
        if (report.header().incarnation() != outbox.incarnation()) return;
        changed = true;
        Member member = pool.member(from);
        if (member != null) member.heard(report.worker(), nowMillis);

        Attempt attempt = report.header().attempt();
        SubmittedJob job = jobs.get(attempt.job());
        boolean releasing = submitter.releases().onReport(from, report);
        if (job != null && job.onReport(from, report, nowMillis)) return;
        if (report.state() == Message.State.GONE) {
            if (report.worker().spare().slots() > 0) jobs.values().forEach(waiting -> waiting.onSlotsFreed(from));
        } else if (!releasing && report.state() != Message.State.ENDING) {
            // A hold that its own release overtook would otherwise block slots until it lapsed.
            outbox.send(from, new Message.Release(outbox.header(attempt, nowMillis)));
        }
    }

    /** Does whatever the events so far, or the time, call for. */
    void advance(long nowMillis) {
        if (!changed && nowMillis < nextDeadlineMillis()) return;
        changed = false;
        submitter.alarm().reset(nowMillis);
        int usedSlots = kinSlots;
        for (SubmittedJob job : jobs.values()) {
            job.advanceCommitment();
            usedSlots += job.committedSlots();
        }
        SubmittedJob ahead = null;
        SubmittedJob passing = null;
        for (Iterator<SubmittedJob> each = jobs.values().iterator(); each.hasNext(); ) {
            SubmittedJob job = each.next();
            int before = job.committedSlots();
            if (!job.advanceWait(ahead, job.equals(passing), usedSlots)) each.remove();
            usedSlots += job.committedSlots() - before;
            if (ahead == null && job.hasTheTurn()) {
                ahead = job;
                passing = choosePassing(ahead, usedSlots);
            }
        }
        // Last, so that a job that tries again is back in each queue before its old slots are shared out.
        submitter.releases().advance();
    }

    /** Of the later jobs that cannot delay the one that has the turn, the smallest is the likeliest to find room. */
    private @Nullable SubmittedJob choosePassing(SubmittedJob ahead, int usedSlots) {
        SubmittedJob smallest = null;
        boolean later = false;
        for (SubmittedJob job : jobs.values()) {
            if (later
                    && job.mayPass(ahead, usedSlots)
                    && (smallest == null || job.leastSlots() < smallest.leastSlots())) smallest = job;
            later |= job.equals(ahead);
        }
        return smallest;
    }
}
