package potluck.core.reservation;

import java.util.List;
import potluck.core.NodeId;

/**
 * One node's side of the protocol: the ledger of its own slots, and the coordinator of its own jobs. Only one thread
 * may call it.
 */
public final class Reservations {
    private final LogicalClock clock;
    private final Outbox outbox;
    private final Ledger ledger;
    private final Coordinator coordinator;

    public Reservations(Peer self, Timing timing) {
        clock = new LogicalClock(self.counter());
        outbox = new Outbox(self.id(), self.incarnation());
        ledger = new Ledger(self, timing, clock, outbox);
        coordinator = new Coordinator(self, timing, clock, outbox);
    }

    /**
     * Messages to this node itself are handled here, and never come out as {@link Effect.Send}.
     *
     * @param nowMillis from a local clock that never goes back, and that counts suspend
     */
    public List<Effect> step(Event event, long nowMillis) {
        ledger.expire(nowMillis);
        apply(event, nowMillis);
        coordinator.advance(nowMillis);
        for (Message local = outbox.nextLocal(); local != null; local = outbox.nextLocal()) {
            receive(outbox.self(), local, nowMillis);
            if (!outbox.hasLocal()) coordinator.advance(nowMillis);
        }
        return outbox.drain();
    }

    /** When to deliver {@link Event.Tick}, or {@link Long#MAX_VALUE} if never. Any step may change it. */
    public long nextDeadlineMillis() {
        return Math.min(ledger.nextDeadlineMillis(), coordinator.nextDeadlineMillis());
    }

    /** What is not committed. */
    public ResourceVector free() {
        return ledger.free();
    }

    public int freeSlots() {
        return free().slots();
    }

    /** Those of all nodes that are committed to this one's jobs. */
    public int usedSlots() {
        return coordinator.usedSlots();
    }

    /** The logical clock, for {@link Peer#counter}. */
    public long counter() {
        return clock.counter();
    }

    private void apply(Event event, long nowMillis) {
        if (event instanceof Event.Received received) {
            receive(received.from(), received.message(), nowMillis);
        } else if (event instanceof Event.ReceivedTogether together) {
            together.all().forEach(each -> apply(each, nowMillis));
        } else if (event instanceof Event.PeerUp up) {
            if (up.peer().id().equals(outbox.self())) return;
            clock.witness(up.peer().counter());
            coordinator.onPeerUp(up.peer());
        } else if (event instanceof Event.PeerDown down) {
            if (down.node().equals(outbox.self())) return;
            ledger.dropHoldsOf(down.node(), nowMillis);
            coordinator.onPeerDown(down.node());
        } else if (event instanceof Event.Submit submit) {
            ledger.noteOwnUser(nowMillis);
            coordinator.submit(submit.job(), submit.demand(), nowMillis);
        } else if (event instanceof Event.TakeUp takeUp) {
            coordinator.takeUp(takeUp, nowMillis);
        } else if (event instanceof Event.Restore restore) {
            ledger.restore(restore.lease(), nowMillis);
        } else if (event instanceof Event.KeepGpus keep) {
            ledger.keepGpus(keep.indexes(), nowMillis);
        } else if (event instanceof Event.LentUntil until) {
            ledger.lendUntil(until.clockMillis(), nowMillis);
        } else if (event instanceof Event.Reconsider reconsider) {
            coordinator.reconsider(reconsider.job(), reconsider.demand(), nowMillis);
        } else if (event instanceof Event.Finish finish) {
            coordinator.finish(finish.job(), nowMillis);
        } else if (event instanceof Event.Retry retry) {
            coordinator.retry(retry.job(), retry.demand(), retry.clean(), nowMillis);
        } else if (event instanceof Event.ProcessesEnded ended) {
            ledger.onProcessesEnded(ended.attempt(), nowMillis);
        } else if (event instanceof Event.Configure configure) {
            ledger.configure(configure, nowMillis);
            coordinator.configure(configure);
        } else if (event instanceof Event.KinUses kin) {
            coordinator.noteKin(kin.slots());
        } else if (event instanceof Event.Revoke revoke) {
            ledger.revoke(revoke.attempt(), revoke.reason(), nowMillis);
        } else if (!(event instanceof Event.Tick)) {
            throw new AssertionError("unhandled event: " + event);
        }
    }

    private void receive(NodeId from, Message message, long nowMillis) {
        if (message instanceof Message.Report report) {
            clock.witness(report.worker().counter());
            coordinator.onReport(from, report, nowMillis);
        } else if (message instanceof Message.Hold hold) {
            clock.witness(hold.stamp());
            coordinator.noteSubmitter(from, nowMillis);
            ledger.onHold(from, hold, nowMillis);
        } else if (message instanceof Message.Commit commit) {
            ledger.onCommit(from, commit, nowMillis);
        } else if (message instanceof Message.Release release) {
            ledger.onRelease(from, release, nowMillis);
        } else {
            throw new AssertionError("unhandled message: " + message);
        }
    }
}
