package potluck.core.reservation;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import potluck.core.NodeId;

/** All the leases of one attempt. It starts when every one is confirmed, and is lost when any one fails. */
final class Commitment {
    enum Outcome {
        COMMITTING,
        STARTED,
        REFUSED,
        TIMED_OUT
    }

    private final Submitter submitter;
    private final Attempt attempt;
    private final Map<NodeId, Lease> leases = new LinkedHashMap<>();
    private final Message.Usage usage;
    private final int slots;
    private final long timeoutAtMillis;
    private boolean started;
    private boolean lost;
    private boolean wanted;

    Commitment(
            Submitter submitter,
            Attempt attempt,
            Fit fit,
            Map<Claim, Integer> ranks,
            int usedSlots,
            long timeoutMillis) {
        this.submitter = submitter;
        this.attempt = attempt;
        int allRanks = 0;
        for (Map.Entry<Claim, Integer> entry : ranks.entrySet()) {
            ResourceVector resources = fit.resourcesFor(entry.getKey().member, entry.getValue());
            Allotment allotment = new Allotment(entry.getKey().member.id, entry.getValue(), resources.slots());
            leases.put(
                    allotment.node(),
                    new Lease(
                            submitter,
                            attempt,
                            entry.getKey(),
                            allotment,
                            resources,
                            fit.demand.patienceMillis(),
                            ranks.size()));
            allRanks += allotment.ranks();
        }
        slots = fit.slotsFor(ranks);
        usage = new Message.Usage(allRanks, usedSlots + slots);
        timeoutAtMillis = submitter.nowMillis() + timeoutMillis;
    }

    /** One that had started before this agent did. */
    Commitment(Submitter submitter, Attempt attempt, List<Allotment> allotments, long patienceMillis) {
        this.submitter = submitter;
        this.attempt = attempt;
        for (Allotment allotment : allotments)
            leases.put(
                    allotment.node(),
                    new Lease(
                            submitter,
                            attempt,
                            null,
                            allotment,
                            ResourceVector.ofSlots(allotment.slots()),
                            patienceMillis,
                            allotments.size()));
        slots = allotments.stream().mapToInt(Allotment::slots).sum();
        usage = new Message.Usage(allotments.stream().mapToInt(Allotment::ranks).sum(), slots);
        timeoutAtMillis = Long.MAX_VALUE;
        started = true;
    }

    int slots() {
        return slots;
    }

    boolean hasStarted() {
        return started;
    }

    /** Whether the job may use all these nodes, and has rank 0 where it must. */
    boolean suits(Fit fit) {
        NodeId first = leases.keySet().iterator().next();
        return fit.demand.eligible().containsAll(leases.keySet()) && (fit.home == null || fit.home.id.equals(first));
    }

    /** Returns whether the attempt has a lease at that node. */
    boolean onReport(NodeId from, Message.Report report, long nowMillis) {
        Lease lease = leases.get(from);
        if (lease != null) lease.onReport(report, nowMillis);
        return lease != null;
    }

    void askAgain(NodeId node) {
        Lease lease = leases.get(node);
        if (lease != null) lease.askAgain();
    }

    Outcome advance() {
        Outcome outcome = started ? Outcome.STARTED : awaitConfirmations();
        if (outcome == Outcome.REFUSED || outcome == Outcome.TIMED_OUT) return outcome;
        if (started && !lost) watch();
        if (started && !lost && !wanted && leases.values().stream().anyMatch(Lease::isWanted)) {
            wanted = true;
            submitter.outbox().emit(new Effect.Wanted(attempt));
        }
        for (Lease lease : leases.values()) lease.renew(usage);
        return outcome;
    }

    private Outcome awaitConfirmations() {
        boolean confirmed = true;
        for (Lease lease : leases.values()) {
            if (lease.failure() != null) return Outcome.REFUSED;
            confirmed &= lease.isConfirmed();
        }
        if (confirmed) {
            started = true;
            submitter
                    .outbox()
                    .emit(new Effect.Start(
                            attempt,
                            leases.values().stream()
                                    .map(lease -> lease.allotment)
                                    .toList()));
            return Outcome.STARTED;
        }
        if (!submitter.alarm().reached(timeoutAtMillis)) return Outcome.COMMITTING;
        for (Lease lease : leases.values()) {
            if (!lease.isConfirmed()) lease.markSilent();
        }
        return Outcome.TIMED_OUT;
    }

    private void watch() {
        for (Lease lease : leases.values()) {
            String failure = lease.failure();
            if (failure == null) {
                lease.tellOfReach();
                continue;
            }
            lost = true;
            Outbox outbox = submitter.outbox();
            if (lease.lateMillis() > submitter.timing().silenceMillis() / 2) {
                outbox.emit(new Effect.Lost(
                        attempt, outbox.self(), "it slept or stalled for " + lease.lateMillis() / 1000 + " s"));
            } else {
                outbox.emit(new Effect.Lost(attempt, lease.allotment.node(), failure));
            }
            return;
        }
    }

    /** @param fences the job's next attempt must not start until this one is surely gone */
    void release(boolean fences, long nowMillis) {
        for (Lease lease : leases.values()) lease.release(fences, nowMillis);
    }
}
