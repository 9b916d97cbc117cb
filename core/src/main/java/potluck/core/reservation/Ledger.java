package potluck.core.reservation;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/** The worker's side: the only authority over this node's slots, memory and GPUs. */
final class Ledger {
    static final String HOURS_END = "it is taken back before the job's time limit ends";
    private final Timing timing;
    private final LogicalClock clock;
    private final Outbox outbox;
    private final Map<Attempt, Reservation> reservations = new LinkedHashMap<>();
    private final BitSet taken = new BitSet();
    private final GpuNumbers gpus = new GpuNumbers();
    private Event.Configure settings;
    private ResourceVector committed = ResourceVector.NONE;
    private ResourceVector spare;
    private long lentUntilMillis = Long.MAX_VALUE;
    private long tickets;
    private long reports;
    private long submittingUntilMillis = Long.MIN_VALUE;
    private long nextDeadlineMillis = Long.MAX_VALUE;

    Ledger(Peer self, Timing timing, LogicalClock clock, Outbox outbox) {
        this.timing = timing;
        this.clock = clock;
        this.outbox = outbox;
        settings = new Event.Configure(self.lent(), self.accepting(), Limits.NONE);
        spare = self.accepting() ? self.lent() : ResourceVector.NONE;
    }

    ResourceVector free() {
        return settings.lent().minus(committed);
    }

    long nextDeadlineMillis() {
        return nextDeadlineMillis;
    }

    void noteOwnUser(long nowMillis) {
        submittingUntilMillis = nowMillis + Member.SUBMITTING_MILLIS;
    }

    void configure(Event.Configure newSettings, long nowMillis) {
        settings = newSettings;
        settle(nowMillis);
        expire(nowMillis);
    }

    void lendUntil(long clockMillis, long nowMillis) {
        lentUntilMillis = clockMillis;
        settle(nowMillis);
    }

    void keepGpus(Set<Integer> indexes, long nowMillis) {
        gpus.keep(indexes);
        settle(nowMillis);
    }

    void restore(GrantedLease lease, long nowMillis) {
        if (reservations.containsKey(lease.attempt())
                || lease.slotIndexes().stream().anyMatch(taken::get)
                || gpus.isAnyTaken(lease.gpuIndexes())) return;
        Reservation reservation = new Reservation(lease.submitter(), lease.ticket(), lease.hold());
        reservations.put(lease.attempt(), reservation);
        reservation.patienceMillis = lease.patienceMillis();
        reservation.committedAtMillis = lease.committedAtMillis();
        reservation.gpuIndexes = lease.gpuIndexes();
        occupy(reservation, lease.resources(), lease.slotIndexes(), lease.expiresAtMillis());
        // What it answered last is not known.
        reservation.reportDue = false;
        settle(nowMillis);
        expire(nowMillis);
    }

    void onHold(NodeId from, Message.Hold hold, long nowMillis) {
        Reservation reservation = reservations.get(hold.header().attempt());
        if (reservation == null && reservations.size() < Bounds.RESERVATIONS) {
            reservation = new Reservation(from, new Message.Ticket(outbox.incarnation(), ++tickets), hold);
            reservation.reportDue = true;
            reservations.put(reservation.attempt(), reservation);
        } else if (reservation == null || !reservation.belongsTo(from, hold.header())) {
            reportNothing(from, hold.header(), nowMillis);
            return;
        } else if (!reservation.isQueued() || !reservation.accept(hold.header())) {
            return;
        }
        if (hold.home()) noteOwnUser(nowMillis);
        reservation.hold = hold;
        reservation.waitingSinceMillis = Math.max(reservation.waitingSinceMillis, nowMillis - hold.waitedMillis());
        reservation.expiresAtMillis = nowMillis + timing.holdLeaseMillis();
        settle(nowMillis);
    }

    void onCommit(NodeId from, Message.Commit commit, long nowMillis) {
        Reservation reservation = find(from, commit.header());
        // The ticket keeps a late commit from reviving an attempt through an equally late hold.
        if (reservation == null
                || !(commit.ticket().equals(Message.Ticket.UNKNOWN)
                        ? reservation.occupies()
                        : reservation.ticket.equals(commit.ticket()))) {
            reportNothing(from, commit.header(), nowMillis);
            return;
        }
        if (!reservation.accept(commit.header())) return;
        reservation.patienceMillis =
                Math.min(commit.patienceMillis(), settings.limits().patienceCeiling());
        long leaseEndMillis = Math.min(commit.seenClockMillis(), nowMillis) + leaseMillis(reservation);
        if (reservation.state == Message.State.COMMITTED) {
            reservation.expiresAtMillis = Math.max(reservation.expiresAtMillis, leaseEndMillis);
        } else if (reservation.isQueued()) {
            // What was on offer as a loan may no longer be back in time.
            shareWhatIsFree(nowMillis);
            String refusal = refusal(reservation.hold.need(), commit.usage(), nowMillis);
            if (refusal.isEmpty() && reservation.resources.covers(commit.resources()) && leaseEndMillis > nowMillis) {
                grant(reservation, commit.resources(), leaseEndMillis, nowMillis);
            } else {
                if (refusal.isEmpty() && reservation.loan() != null)
                    reservation.overtakenUntilMillis = nowMillis + timing.retransmitMillis();
                reservation.become(Message.State.GONE, ResourceVector.NONE, refusal);
            }
        }
        if (reservation.state == Message.State.COMMITTED && leaseMillis(reservation) > timing.leaseMillis())
            outbox.emit(new Effect.Leased(reservation.asLease()));
        settle(nowMillis);
    }

    private long leaseMillis(Reservation reservation) {
        return timing.withPatience(reservation.patienceMillis).leaseMillis();
    }

    void onRelease(NodeId from, Message.Release release, long nowMillis) {
        Reservation reservation = find(from, release.header());
        if (reservation == null) {
            reportNothing(from, release.header(), nowMillis);
            return;
        }
        if (!reservation.accept(release.header())) return;
        reservation.released = true;
        if (reservation.state == Message.State.COMMITTED) end(reservation, "");
        else if (reservation.isQueued()) reservation.become(Message.State.GONE, ResourceVector.NONE, "");
        settle(nowMillis);
    }

    void revoke(Attempt attempt, String reason, long nowMillis) {
        Reservation reservation = reservations.get(attempt);
        if (reservation == null || reservation.state != Message.State.COMMITTED) return;
        end(reservation, reason.substring(0, Math.min(reason.length(), Bounds.REASON_CHARS)));
        settle(nowMillis);
    }

    void onProcessesEnded(Attempt attempt, long nowMillis) {
        Reservation reservation = reservations.get(attempt);
        if (reservation == null || reservation.state != Message.State.ENDING) return;
        reservation.slotIndexes.forEach(taken::clear);
        gpus.giveBack(reservation.gpuIndexes);
        committed = committed.minus(reservation.resources);
        reservation.become(Message.State.GONE, ResourceVector.NONE, reservation.reason);
        settle(nowMillis);
    }

    /** Safe on a mere hint: a submitter that is alive asks again, and its stamp gives it its place back. */
    void dropHoldsOf(NodeId submitter, long nowMillis) {
        if (reservations.values().removeIf(r -> r.isQueued() && r.submitter.equals(submitter))) settle(nowMillis);
    }

    void expire(long nowMillis) {
        if (nowMillis < nextDeadlineMillis) return;
        reservations.values().removeIf(r -> r.isQueued() && r.expiresAtMillis <= nowMillis);
        for (Reservation reservation : reservations.values()) {
            if (reservation.state != Message.State.COMMITTED) continue;
            if (reservation.expiresAtMillis <= nowMillis) {
                end(reservation, "its lease was not renewed for " + leaseMillis(reservation) / 1000 + " s");
            } else if (runEndMillis(reservation) <= nowMillis) {
                end(
                        reservation,
                        "the pool allows a job to run for only "
                                + settings.limits().maxRunMillis() / 1000 + " s");
            }
        }
        settle(nowMillis);
    }

    private @Nullable Reservation find(NodeId from, Message.Header header) {
        Reservation reservation = reservations.get(header.attempt());
        return reservation != null && reservation.answersTo(from, header) ? reservation : null;
    }

    private void grant(Reservation reservation, ResourceVector resources, long leaseEndMillis, long nowMillis) {
        List<Integer> indexes = new ArrayList<>(resources.slots());
        for (int index = taken.nextClearBit(0);
                indexes.size() < resources.slots();
                index = taken.nextClearBit(index + 1)) indexes.add(index);
        reservation.committedAtMillis = nowMillis;
        reservation.gpuIndexes =
                freeGpus(reservation).stream().limit(resources.gpus()).toList();
        occupy(reservation, resources, indexes, leaseEndMillis);
    }

    private List<Integer> freeGpus(Reservation reservation) {
        return gpus.free(settings.lent().gpus(), reservation.submitter.equals(outbox.self()));
    }

    private void occupy(Reservation reservation, ResourceVector resources, List<Integer> indexes, long leaseEndMillis) {
        indexes.forEach(taken::set);
        gpus.take(reservation.gpuIndexes);
        reservation.slotIndexes = indexes;
        reservation.expiresAtMillis = leaseEndMillis;
        reservation.become(Message.State.COMMITTED, resources, "");
        committed = committed.plus(resources);
        outbox.emit(new Effect.Committed(
                reservation.attempt(), reservation.submitter, indexes, resources, reservation.gpuIndexes));
    }

    private void end(Reservation reservation, String reason) {
        reservation.become(Message.State.ENDING, reservation.resources, reason);
        // A submitter that asked for this cares only for the report that it is over.
        reservation.reportDue = !reservation.released;
        outbox.emit(new Effect.Kill(reservation.attempt()));
    }

    private long runEndMillis(Reservation reservation) {
        long limit = settings.limits().maxRunMillis();
        return limit == 0 ? Long.MAX_VALUE : reservation.committedAtMillis + limit + timing.runGraceMillis();
    }

    /** Why this node gives such a job nothing, or empty if it may have slots. */
    private String refusal(Message.Need need, Message.Usage usage, long nowMillis) {
        if (!settings.accepting()) return "it takes no new jobs";
        if (usage.ranks() > settings.limits().rankCeiling()) return "the job has more ranks than the pool allows";
        if (usage.submitterSlots() > settings.limits().slotCeiling()) {
            return "the submitter would have more slots than the pool allows";
        }
        if (settings.limits().maxGpus() > 0
                && need.resources().gpus() > settings.limits().maxGpus())
            return "the job has more GPUs than the pool allows";
        if (need.wholeNode() && need.resources().slots() != settings.lent().slots()) return "its slots have changed";
        if (need.runMillis() > 0 && nowMillis + need.runMillis() > lentUntilMillis) return HOURS_END;
        return "";
    }

    /** Follows every change: shares out what is free, and tells each submitter whose part has changed. */
    private void settle(long nowMillis) {
        shareWhatIsFree(nowMillis);
        markWanted();
        nextDeadlineMillis = Long.MAX_VALUE;
        for (Iterator<Reservation> each = reservations.values().iterator(); each.hasNext(); ) {
            Reservation reservation = each.next();
            if (reservation.reportDue) report(reservation, nowMillis);
            // An entry that this node ended stays for its lease, in case the report with the reason is lost.
            boolean needless = reservation.released || reservation.expiresAtMillis <= nowMillis;
            if (reservation.state == Message.State.GONE && reservation.hasATurn(nowMillis)) {
                nextDeadlineMillis = Math.min(nextDeadlineMillis, reservation.overtakenUntilMillis);
            } else if (reservation.state == Message.State.GONE && needless) {
                each.remove();
            } else if (reservation.state != Message.State.ENDING) {
                nextDeadlineMillis = Math.min(nextDeadlineMillis, reservation.expiresAtMillis);
            }
            if (reservation.state == Message.State.COMMITTED) {
                nextDeadlineMillis = Math.min(nextDeadlineMillis, runEndMillis(reservation));
            }
        }
    }

    private void shareWhatIsFree(long nowMillis) {
        List<Reservation> queue = new ArrayList<>();
        for (Reservation reservation : reservations.values()) {
            if (reservation.hasATurn(nowMillis)) queue.add(reservation);
        }
        queue.sort(Reservation.BY_TURN);
        Shares shares = new Shares(settings.accepting() ? free() : ResourceVector.NONE);
        for (Reservation reservation : queue) {
            Message.Need need = reservation.hold.need();
            String refusal = refusal(need, reservation.hold.usage(), nowMillis);
            if (!refusal.isEmpty()) {
                if (reservation.isQueued()) reservation.become(Message.State.REFUSED, ResourceVector.NONE, refusal);
                continue;
            }
            ResourceVector share = shares.availableUntil(
                            reservation.expectedEndMillis(nowMillis, timing, settings.limits()))
                    .atMost(need.resources());
            if (share.slots() > 0) share = share.withSlots(Math.min(share.slots(), allowance(reservation.submitter)));
            if (share.gpus() > 0)
                share = share.withGpus(
                        Math.min(share.gpus(), freeGpus(reservation).size()));
            if (reservation.isQueued()) reservation.become(Message.State.HOLDING, share, "");
            shares.add(reservation, share);
        }
        spare = shares.spare();
    }

    /** Lets each running job know, once, that another submitter's job lacks something here. */
    private void markWanted() {
        for (Reservation running : reservations.values()) {
            if (running.state != Message.State.COMMITTED || running.wanted) continue;
            for (Reservation other : reservations.values()) {
                running.wanted |= other.isShort() && !other.submitter.equals(running.submitter);
            }
            running.reportDue |= running.wanted;
        }
    }

    /** What the policy leaves the submitter, counting only what this node can see for itself. */
    private int allowance(NodeId submitter) {
        int left = settings.limits().slotCeiling();
        for (Reservation other : reservations.values()) {
            if (other.state == Message.State.COMMITTED && other.submitter.equals(submitter))
                left -= other.resources.slots();
        }
        return Math.max(0, left);
    }

    private void report(Reservation reservation, long nowMillis) {
        reservation.reportDue = false;
        List<Message.Prospect> forecast = reservation.state == Message.State.HOLDING
                ? Forecast.of(reservation, reservations.values(), settings, timing, nowMillis)
                : List.of();
        outbox.send(
                reservation.submitter,
                new Message.Report(
                        reservation.latest,
                        reservation.ticket,
                        ++reports,
                        reservation.state,
                        reservation.resources,
                        Math.max(0, reservation.expiresAtMillis - nowMillis),
                        reservation.reason,
                        forecast,
                        reservation.wanted,
                        Obstructions.of(reservation, reservations.values(), settings.lent()),
                        status(nowMillis)));
    }

    private void reportNothing(NodeId to, Message.Header header, long nowMillis) {
        Message.Ticket none = new Message.Ticket(outbox.incarnation(), 0);
        outbox.send(
                to,
                new Message.Report(
                        header,
                        none,
                        ++reports,
                        Message.State.GONE,
                        ResourceVector.NONE,
                        0,
                        "",
                        List.of(),
                        false,
                        null,
                        status(nowMillis)));
    }

    private Message.Status status(long nowMillis) {
        return new Message.Status(clock.counter(), nowMillis, spare, nowMillis < submittingUntilMillis);
    }
}
