package potluck.coordinator.slots;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import potluck.coordinator.attempt.Attempts;
import potluck.coordinator.plan.Host;
import potluck.coordinator.steps.SlotUser;
import potluck.core.JobId;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Demand;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.ResourceVector;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.ReservationLoop;
import potluck.platform.time.Scheduler;

/** The allocations of this node that wait for slots or have them. It tells each what the reservations say of it. */
public final class PoolRuns {
    // Each waiting job goes through the whole pool for a change, and a class that joins makes many a second.
    private static final Duration BETWEEN_CHANGES = Duration.ofMillis(250);

    private final Scheduler scheduler;
    private final Roster roster;
    private final PolicyStore policy;
    private final ReservationLoop loop;
    private final Attempts attempts;
    private final Map<JobId, PoolRun> open = new ConcurrentHashMap<>();

    public PoolRuns(Scheduler scheduler, Roster roster, PolicyStore policy, ReservationLoop loop, Attempts attempts) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.policy = policy;
        this.loop = loop;
        this.attempts = attempts;
        loop.perform(this::route);
        policy.onChange(changed -> {
            poolChanged();
            open.values().forEach(run -> run.evicted(node -> changed.evicted().containsKey(node.value())));
        });
        Runnable rethinking = scheduler.atMostEvery(BETWEEN_CHANGES, this::poolChanged);
        roster.onChange(node -> rethinking.run());
    }

    /** Has each waiting job think again about which nodes it can use. */
    public void poolChanged() {
        open.values().forEach(PoolRun::poolChanged);
    }

    private void route(Effect effect) {
        if (effect instanceof Effect.Waiting waiting)
            find(waiting.job()).ifPresent(run -> run.waiting(waiting.reason()));
        if (effect instanceof Effect.GaveUp gaveUp) find(gaveUp.job()).ifPresent(run -> run.gaveUp(gaveUp.reason()));
        if (effect instanceof Effect.Wanted wanted)
            find(wanted.attempt().job()).ifPresent(run -> run.wanted(wanted.attempt()));
        if (effect instanceof Effect.Reach reach) find(reach.attempt().job()).ifPresent(run -> run.reach(reach));
        if (effect instanceof Effect.Start start)
            find(start.attempt().job())
                    .ifPresent(
                            run -> run.reserved(start.attempt(), Host.of(roster, start.allotments()), maxRunMillis()));
        if (effect instanceof Effect.Lost lost)
            find(lost.attempt().job())
                    .ifPresent(run -> run.post(new AllocationEvent.During(
                            lost.attempt(), new AttemptEvent.NodeLost(lost.node(), lost.reason()))));
    }

    /** Gives back the slots of an attempt of this node's earlier agent. */
    public void release(Attempt attempt, List<Allotment> allotments) {
        Demand none = new Demand(
                1,
                1,
                0,
                ResourceVector.ofSlots(1),
                false,
                null,
                null,
                Set.of(),
                List.of(),
                -1,
                ResourceVector.NONE,
                false,
                0,
                0);
        loop.post(new Event.TakeUp(attempt, allotments, none));
        loop.post(new Event.Finish(attempt.job()));
    }

    /** The policy's limit, or 0. */
    public long maxRunMillis() {
        return policy.current().limits().maxRunMillis();
    }

    private Optional<PoolRun> find(JobId id) {
        return Optional.ofNullable(open.get(id));
    }

    /** The slots of each attempt are held for {@code user}. */
    public PoolRun create(CheckedJob job, PoolRun.Terms terms, JobRun.Observer observer, SlotUser user) {
        PoolRun run = new PoolRun(scheduler, loop::post, attempts, job, terms, observer, user);
        open.put(terms.id(), run);
        var unused = run.closed().thenRun(() -> open.remove(terms.id()));
        return run;
    }

    /** Whether another of this node's jobs waits for slots that are in use. */
    public boolean hasOtherWaiting(JobId job) {
        return open.values().stream()
                .anyMatch(run -> run.waitsForBusySlots() && !run.job().equals(job));
    }
}
