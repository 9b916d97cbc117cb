package potluck.core.reservation;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import potluck.core.JobId;
import potluck.core.NodeId;

/** Repeats each release until the worker confirms it, or until its lease has lapsed anyway. */
final class Releases {
    private record Key(Attempt attempt, NodeId node) {}

    private static final class Pending {
        final Message.Release message;
        final long lapsedAtMillis;
        final boolean fences;
        int sends;
        long dueAtMillis;

        Pending(Message.Header header, long lapsedAtMillis, boolean fences) {
            this.message = new Message.Release(header);
            this.lapsedAtMillis = lapsedAtMillis;
            this.fences = fences;
            this.dueAtMillis = header.sentAtMillis();
        }
    }

    private final Timing timing;
    private final Outbox outbox;
    private final Alarm alarm;
    private final Map<Key, Pending> pending = new LinkedHashMap<>();

    Releases(Timing timing, Outbox outbox, Alarm alarm) {
        this.timing = timing;
        this.outbox = outbox;
        this.alarm = alarm;
    }

    void releaseHold(Attempt attempt, NodeId node, long nowMillis) {
        Message.Header header = outbox.header(attempt, nowMillis);
        if (pending.size() >= Bounds.RELEASES) outbox.send(node, new Message.Release(header));
        else pending.put(new Key(attempt, node), new Pending(header, nowMillis + timing.holdLeaseMillis(), false));
    }

    void releaseCommit(Attempt attempt, NodeId node, long lapsedAtMillis, boolean fences, long nowMillis) {
        pending.put(new Key(attempt, node), new Pending(outbox.header(attempt, nowMillis), lapsedAtMillis, fences));
    }

    /** Returns whether the report is about a release. */
    boolean onReport(NodeId from, Message.Report report) {
        if (pending.isEmpty()) return false;
        Key key = new Key(report.header().attempt(), from);
        Pending release = pending.get(key);
        if (release == null) return false;
        long sequence = release.message.header().sequence();
        boolean confirmed = report.header().sequence() >= sequence && report.state() == Message.State.GONE;
        boolean heldAgain = report.header().sequence() > sequence;
        if (confirmed || heldAgain) pending.remove(key);
        return true;
    }

    /** Whether processes of an earlier attempt of the job may still live. */
    boolean isFenced(JobId job) {
        for (Pending release : pending.values()) {
            if (release.fences
                    && release.message.header().attempt().job().equals(job)
                    && !alarm.reached(release.lapsedAtMillis)) {
                return true;
            }
        }
        return false;
    }

    void advance() {
        for (Iterator<Map.Entry<Key, Pending>> each = pending.entrySet().iterator(); each.hasNext(); ) {
            Map.Entry<Key, Pending> entry = each.next();
            Pending release = entry.getValue();
            if (alarm.reached(release.dueAtMillis)) {
                outbox.send(entry.getKey().node(), release.message);
                release.dueAtMillis = alarm.nowMillis() + timing.backoffMillis(++release.sends, pending.size());
                alarm.wakeAt(release.dueAtMillis);
            }
            if (alarm.reached(release.lapsedAtMillis)) each.remove();
        }
    }
}
