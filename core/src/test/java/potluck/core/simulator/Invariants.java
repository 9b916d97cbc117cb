package potluck.core.simulator;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import potluck.core.NodeId;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Demand;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.GrantedLease;
import potluck.core.reservation.Message;
import potluck.core.reservation.ResourceVector;

/** Checks every step against what is truly the case on all nodes, known only from events and effects. */
final class Invariants {
    private static final long NOTICE_LOSS_MILLIS = 10_000;
    private static final long FREE_SLOTS_MILLIS = 12_000;

    private record Place(NodeId node, Attempt attempt) {}

    private static final class Commit {
        final Effect.Committed effect;
        /** It is every slot that its node lent at the time. */
        boolean whole;

        boolean killed;
        /** An attempt has started on it. One that its submitter forgot in a crash has no processes. */
        boolean used;

        /** Ended by a crash or a revocation, which a submitter cannot know of at once. */
        boolean cutShort;

        /** Its agent has slept, which leaves the processes to a watchdog outside it. */
        boolean watched;

        /** Its submitter has crashed. */
        boolean orphaned;

        /** What its patience adds to the times in which a loss is dealt with. */
        final long extraMillis;

        Commit(Effect.Committed effect, long patienceMillis) {
            this.effect = effect;
            extraMillis = patienceMillis * 5 / 4;
        }
    }

    private final SimulatedPool pool;
    private final Map<Place, Commit> commits = new HashMap<>();

    /** For each node, the commits whose processes may live. */
    private final Map<NodeId, List<Commit>> live = new HashMap<>();

    private final Set<Attempt> started = new HashSet<>();
    private final Set<Attempt> lost = new HashSet<>();
    private final Set<Attempt> wanted = new HashSet<>();

    /** For each node, the submitters whose jobs may have been in its queue. */
    private final Map<NodeId, Set<NodeId>> askers = new HashMap<>();

    Invariants(SimulatedPool pool) {
        this.pool = pool;
    }

    static void require(boolean holds, String violation) {
        if (!holds) throw new IllegalStateException(violation);
    }

    List<Attempt> liveAttempts(SimulatedNode node) {
        return liveOn(node.id).stream().map(commit -> commit.effect.attempt()).toList();
    }

    private List<Commit> liveOn(NodeId node) {
        return live.computeIfAbsent(node, unused -> new ArrayList<>());
    }

    void check(SimulatedNode node, Event event, List<Effect> effects) {
        List<Commit> here = liveOn(node.id);
        if (event instanceof Event.ProcessesEnded ended) {
            here.removeIf(commit -> commit.effect.attempt().equals(ended.attempt()));
        }
        if (event instanceof Event.Submit) askersAt(node.id).add(node.id);
        if (event instanceof Event.Received received && received.message() instanceof Message.Hold)
            askersAt(node.id).add(received.from());
        for (Effect effect : effects) {
            if (effect instanceof Effect.Send send) {
                require(!send.to().equals(node.id), "a node sends a message to itself");
            } else if (effect instanceof Effect.Committed committed) {
                if (event instanceof Event.Restore) onRestored(node, committed, here);
                else onCommitted(node, committed, here, isFromEarlierAgent(event));
            } else if (effect instanceof Effect.Kill kill) {
                onKill(node, kill.attempt(), event);
            } else if (effect instanceof Effect.Start start) {
                onStart(start);
            } else if (effect instanceof Effect.Lost loss) {
                require(started.contains(loss.attempt()), "an attempt is lost that never started");
                require(lost.add(loss.attempt()), "an attempt is lost twice");
            } else if (effect instanceof Effect.Wanted told) {
                onWanted(node, told.attempt());
            } else if (effect instanceof Effect.GaveUp gaveUp) {
                SimulatedJob job = pool.job(gaveUp.job());
                require(
                        job.state == SimulatedJob.State.WAITING && job.demand.waitMillis() >= 0,
                        "a job gives up unasked");
            }
        }
    }

    /** A message can outlast the agent that sent it. */
    private boolean isFromEarlierAgent(Event event) {
        if (!(event instanceof Event.Received received)) return false;
        SimulatedNode sender = pool.node(received.from());
        return !sender.isUp()
                || !sender.isIncarnation(received.message().header().incarnation());
    }

    private void onCommitted(SimulatedNode node, Effect.Committed committed, List<Commit> here, boolean orphaned) {
        Commit commit =
                new Commit(committed, pool.job(committed.attempt().job()).demand.patienceMillis());
        commit.orphaned = orphaned;
        Commit before = commits.get(new Place(node.id, committed.attempt()));
        // A submitter that has restarted does not know of commits that it had only asked for.
        if (before != null && before.orphaned && !here.contains(before))
            commits.remove(new Place(node.id, committed.attempt()));
        require(commits.put(new Place(node.id, committed.attempt()), commit) == null, "an attempt is committed twice");
        require(node.settings().accepting(), "a paused node commits slots");
        int previous = -1;
        for (int index : committed.slotIndexes()) {
            require(index > previous && index < node.slots(), "a slot is promised that the node lacks");
            previous = index;
        }
        for (Commit other : here) {
            if (Collections.disjoint(other.effect.slotIndexes(), committed.slotIndexes())) continue;
            require(other.killed, "a slot is promised twice");
            require(false, "a slot is reused while processes may live there");
        }
        here.add(commit);
        long memoryBytes = here.stream()
                .mapToLong(each -> each.effect.resources().memoryBytes())
                .sum();
        require(memoryBytes <= node.settings().lent().memoryBytes(), "memory is promised twice");
        commit.whole = committed.slotIndexes().size() == node.slots();
    }

    private void onRestored(SimulatedNode node, Effect.Committed committed, List<Commit> here) {
        Commit commit = commits.get(new Place(node.id, committed.attempt()));
        require(commit != null && commit.effect.equals(committed), "a lease is restored that was never given");
        if (!here.contains(commit)) here.add(commit);
    }

    void onTakeUp(SimulatedJob job) {
        lost.removeIf(attempt -> attempt.job().equals(job.id));
        wanted.removeIf(attempt -> attempt.job().equals(job.id));
    }

    private Set<NodeId> askersAt(NodeId node) {
        return askers.computeIfAbsent(node, unused -> new HashSet<>());
    }

    private void onWanted(SimulatedNode submitter, Attempt attempt) {
        require(started.contains(attempt), "an attempt is asked for its slots before it starts");
        require(wanted.add(attempt), "an attempt is asked for its slots twice");
        require(
                pool.nodes().stream()
                        .filter(node -> commits.containsKey(new Place(node.id, attempt)))
                        .flatMap(node -> askersAt(node.id).stream())
                        .anyMatch(asker -> !asker.equals(submitter.id)),
                "an attempt is asked for slots that nobody else wants");
    }

    private void onKill(SimulatedNode node, Attempt attempt, Event cause) {
        Commit commit = commits.get(new Place(node.id, attempt));
        require(commit != null && !commit.killed, "a kill has no commit of its own");
        commit.killed = true;
        // The release that a submitter sent before it crashed may name an attempt that its successor has made again.
        boolean byEarlierAgent = cause instanceof Event.Received received
                && received.message() instanceof Message.Release release
                && !pool.node(received.from()).isIncarnation(release.header().incarnation());
        commit.cutShort |= commit.orphaned
                || byEarlierAgent
                || cause instanceof Event.Revoke
                || node.settings().limits().maxRunMillis() > 0;
        SimulatedJob job = pool.job(attempt.job());
        if (commit.cutShort || !job.runs(attempt)) return;
        // A submitter that has just woken may learn of it later in the same millisecond.
        pool.timeline.after(
                0,
                () -> require(
                        !job.runs(attempt) || lost.contains(attempt) || !job.submitter.isAwake(),
                        "a lease ends while its submitter still relies on it"));
    }

    private void onStart(Effect.Start start) {
        SimulatedJob job = pool.job(start.attempt().job());
        Demand demand = job.demand;
        require(job.state == SimulatedJob.State.WAITING && started.add(start.attempt()), "a job starts twice");
        int ranks = 0;
        for (Allotment allotment : start.allotments()) {
            Commit commit = commits.get(new Place(allotment.node(), start.attempt()));
            int rankSlots = allotment.ranks() * demand.cpusPerRank();
            require(
                    commit != null
                            && (!commit.killed || commit.cutShort)
                            && commit.effect.slotIndexes().size() == allotment.slots()
                            && (demand.wholeNodes() ? allotment.slots() >= rankSlots : allotment.slots() == rankSlots),
                    "a job starts short of slots");
            commit.used = true;
            require(commit.whole || !demand.wholeNodes(), "a job lacks part of a node that it wants whole");
            require(
                    commit.effect.resources().memoryBytes()
                            == allotment.ranks() * demand.perRank().memoryBytes()
                                    + demand.perNode().memoryBytes(),
                    "a job starts with the wrong memory");
            require(demand.eligible().contains(allotment.node()), "a job starts on a node that it may not use");
            int most = demand.eachNode() ? 1 : demand.ranksPerNode();
            require(most == 0 || allotment.ranks() <= most, "a node has too many of a job's ranks");
            ranks += allotment.ranks();
        }
        require(
                demand.eachNode() || (ranks >= demand.minRanks() && ranks <= demand.maxRanks()),
                "a job starts with the wrong ranks");

        SimulatedNode self = job.submitter;
        boolean needsHome = self.id.equals(demand.home())
                && self.disturbedAtMillis < job.submittedAtMillis
                && self.settings().accepting()
                && room(demand, self.settings().lent()) > 0
                && demand.eligible().contains(self.id);
        require(!needsHome || start.allotments().get(0).node().equals(self.id), "rank 0 is not at home");

        for (Attempt old : job.abandonedAttempts) {
            for (SimulatedNode node : pool.nodes()) {
                Commit commit = commits.get(new Place(node.id, old));
                require(
                        commit == null
                                || !commit.used
                                || commit.watched
                                || !liveOn(node.id).contains(commit),
                        "a retry starts while the old attempt may live");
            }
        }
    }

    void onSleep(SimulatedNode node) {
        liveOn(node.id).forEach(commit -> commit.watched = true);
    }

    /** {@code saved} are the leases that outlast the agent. */
    void onCrash(SimulatedNode crashed, Map<Attempt, GrantedLease> saved) {
        long nowMillis = pool.nowMillis();
        for (Commit commit : liveOn(crashed.id)) {
            commit.cutShort = true;
            Attempt attempt = commit.effect.attempt();
            SimulatedJob job = pool.job(attempt.job());
            pool.timeline.after(
                    NOTICE_LOSS_MILLIS + commit.extraMillis,
                    () -> require(
                            !job.runs(attempt)
                                    || liveOn(crashed.id).contains(commit)
                                    || commit.killed
                                    || !commit.used
                                    || !commit.equals(commits.get(new Place(crashed.id, attempt)))
                                    || (job.submitter.disturbedAtMillis >= nowMillis && job.detached)
                                    || lost.contains(attempt)
                                    || !job.submitter.isAwake(),
                            "a dead node goes unnoticed for 10 s"));
        }
        // Their supervisors end the processes: at once, or when a patient lease runs out.
        liveOn(crashed.id).removeIf(commit -> !saved.containsKey(commit.effect.attempt()));
        for (Commit commit : liveOn(crashed.id)) {
            long left = crashed.timeOf(saved.get(commit.effect.attempt()).expiresAtMillis()) - nowMillis;
            pool.timeline.after(Math.max(0, left), () -> {
                if (!crashed.isUp()) liveOn(crashed.id).remove(commit);
            });
        }
        commits.values().stream()
                .filter(commit -> commit.effect.submitter().equals(crashed.id))
                .forEach(commit -> commit.orphaned = true);
        for (SimulatedNode node : pool.nodes()) {
            for (Commit commit : liveOn(node.id)) {
                if (!commit.effect.submitter().equals(crashed.id)) continue;
                pool.timeline.after(
                        FREE_SLOTS_MILLIS + commit.extraMillis,
                        () -> require(
                                !liveOn(node.id).contains(commit)
                                        || pool.job(commit.effect.attempt().job()).detached
                                        || commit.watched
                                        || node.disturbedAtMillis >= nowMillis,
                                "a dead submitter's processes outlive it by 12 s"));
            }
        }
    }

    /** For when the faults have stopped and nothing more is due to happen. */
    void checkAtRest() {
        for (SimulatedNode node : pool.nodes()) {
            require(liveOn(node.id).isEmpty(), "processes are left at rest");
            require(node.reservations().freeSlots() == node.slots(), "a slot is not free at rest");
            require(node.reservations().free().equals(node.settings().lent()), "memory is not free at rest");
            require(node.reservations().nextDeadlineMillis() == Long.MAX_VALUE, "an idle node has a timer");
        }
        for (SimulatedJob job : pool.jobs()) {
            require(job.hasEnded() || (job.demand.waitMillis() < 0 && !fits(job.demand)), "a job that fits never ends");
        }
    }

    private boolean fits(Demand demand) {
        int ranks = 0;
        for (SimulatedNode node : pool.nodes()) {
            if (demand.eligible().contains(node.id))
                ranks += room(demand, node.settings().lent());
        }
        return ranks >= (demand.eachNode() ? 1 : demand.minRanks());
    }

    /** How many ranks fit in this much of one node. */
    static int room(Demand demand, ResourceVector resources) {
        int ranks = 0;
        while ((ranks + 1) * demand.cpusPerRank() <= resources.slots()
                && (ranks + 1) * demand.perRank().memoryBytes()
                                + demand.perNode().memoryBytes()
                        <= resources.memoryBytes()) ranks++;
        return demand.ranksPerNode() == 0 ? ranks : Math.min(ranks, demand.ranksPerNode());
    }
}
