package potluck.core.simulator;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Effect;
import potluck.core.reservation.Event;
import potluck.core.reservation.GrantedLease;
import potluck.core.reservation.Limits;
import potluck.core.reservation.Message;
import potluck.core.reservation.Peer;
import potluck.core.reservation.Reservations;
import potluck.core.reservation.ResourceVector;

/** Plays the agent around one node's {@link Reservations}, on a clock of its own. */
final class SimulatedNode {
    private static final Event TICK = new Event.Tick();
    private static final int STORM_STEPS_PER_SECOND = 10_000;

    final NodeId id;
    private final SimulatedPool pool;
    private final long clockOffsetMillis;
    private final int clockPerMille;
    private final Deque<Runnable> backlog = new ArrayDeque<>();
    // What an agent keeps in files, which a later one finds unless the machine has gone down.
    private final Map<Attempt, GrantedLease> savedLeases = new LinkedHashMap<>();
    private Event.Configure settings;
    private @Nullable Reservations reservations;
    private long incarnation;
    private long tickAtMillis = Long.MAX_VALUE;
    private boolean paused;
    private long second;
    private int stepsThisSecond;

    /** When it last crashed, slept or was reconfigured, which excuses it from what is promised of a steady node. */
    long disturbedAtMillis = -1;
    /** How often its machine has gone down. */
    int crashes;

    SimulatedNode(SimulatedPool pool, NodeId id, ResourceVector lent) {
        this.pool = pool;
        this.id = id;
        settings = new Event.Configure(lent, true, Limits.NONE);
        clockOffsetMillis = pool.random.nextLong(-1_000_000_000L, 1_000_000_000L);
        clockPerMille = pool.random.nextInt(980, 1021);
    }

    boolean isUp() {
        return reservations != null;
    }

    boolean isIncarnation(long other) {
        return incarnation == other;
    }

    boolean isAwake() {
        return isUp() && !paused;
    }

    Event.Configure settings() {
        return settings;
    }

    int slots() {
        return settings.lent().slots();
    }

    Reservations reservations() {
        return Objects.requireNonNull(reservations);
    }

    Peer peer() {
        return new Peer(
                id,
                incarnation,
                settings.lent(),
                settings.accepting(),
                reservations().counter());
    }

    void boot() {
        incarnation = pool.random.nextLong();
        reservations =
                new Reservations(new Peer(id, incarnation, settings.lent(), settings.accepting(), 0), pool.timing);
        deliver(settings);
        List.copyOf(savedLeases.values()).forEach(lease -> deliver(new Event.Restore(lease)));
        for (SimulatedJob job : pool.jobs()) {
            if (job.submitter.equals(this)
                    && job.state == SimulatedJob.State.ABANDONED
                    && job.detached
                    && job.lane == null) job.allocation.takeUp();
        }
        pool.arraysOf(this).forEach(SimulatedArray::takeUp);
    }

    /** The machine goes down. */
    void crash() {
        savedLeases.clear();
        crashes++;
        loseAgent();
    }

    /** The processes of patient jobs go on, until their leases end. */
    void loseAgent() {
        pool.note(id, "crashes");
        reservations = null;
        paused = false;
        backlog.clear();
        tickAtMillis = Long.MAX_VALUE;
        disturbedAtMillis = pool.nowMillis();
        for (SimulatedJob job : pool.jobs()) {
            if (job.submitter.equals(this) && !job.hasEnded()) job.state = SimulatedJob.State.ABANDONED;
        }
        pool.arraysOf(this).forEach(SimulatedArray::onAgentLost);
        pool.invariants.onCrash(this, savedLeases);
    }

    /** The agent stops, its clock goes on, and messages queue up. */
    void sleep() {
        pool.note(id, "sleeps");
        paused = true;
        disturbedAtMillis = pool.nowMillis();
        pool.invariants.onSleep(this);
    }

    void wake() {
        if (!paused) return;
        pool.note(id, "wakes");
        paused = false;
        disturbedAtMillis = pool.nowMillis();
        while (!backlog.isEmpty()) backlog.remove().run();
    }

    /** Its memory stays as it is. */
    void configure(int slots, boolean accepting, Limits limits) {
        configure(new Event.Configure(new ResourceVector(slots, settings.lent().memoryBytes(), 0), accepting, limits));
    }

    void configure(Event.Configure newSettings) {
        whenAwake(() -> {
            settings = newSettings;
            disturbedAtMillis = pool.nowMillis();
            deliver(newSettings);
            pool.announce(this);
        });
    }

    void deliver(Event event) {
        if (paused && event instanceof Event.Received received && received.message() instanceof Message.Report)
            queueReport(received);
        else if (paused) backlog.add(() -> deliver(event));
        else if (isUp()) step(event);
    }

    void whenAwake(Runnable action) {
        if (paused) backlog.add(action);
        else if (isUp()) action.run();
    }

    void cancel(SimulatedJob job) {
        if (job.lane != null) job.lane.array().cancel();
        else job.allocation.tell(new AllocationEvent.Stop(Outcome.cancelled("its user said so")));
    }

    void later(long millis, Runnable action) {
        long asked = incarnation;
        pool.timeline.after(millis, () -> {
            if (incarnation == asked) whenAwake(action);
        });
    }

    /** The true time at which this node's clock shows {@code clockMillis}. */
    long timeOf(long clockMillis) {
        return ((clockMillis - clockOffsetMillis) * 1000 + clockPerMille - 1) / clockPerMille;
    }

    long clockMillis() {
        return clockOffsetMillis + pool.nowMillis() * clockPerMille / 1000;
    }

    /** As the agent does, it takes reports together if nothing came between them. */
    private void queueReport(Event.Received report) {
        if (!(backlog.peekLast() instanceof Reports)) backlog.add(new Reports());
        ((Reports) backlog.getLast()).all.add(report);
    }

    private final class Reports implements Runnable {
        final List<Event.Received> all = new ArrayList<>();

        @Override
        public void run() {
            deliver(new Event.ReceivedTogether(all));
        }
    }

    private void step(Event event) {
        stepsThisSecond = second == pool.nowMillis() / 1000 ? stepsThisSecond + 1 : 1;
        second = pool.nowMillis() / 1000;
        Invariants.require(stepsThisSecond < STORM_STEPS_PER_SECOND, "messages breed without end");
        List<Effect> effects = pool.stepper.step(reservations(), event, clockMillis());
        pool.trace.add(pool.nowMillis(), id, event, effects);
        pool.invariants.check(this, event, effects);
        Invariants.require(reservations().nextDeadlineMillis() > clockMillis(), "a deadline lies in the past");
        for (Effect effect : effects) perform(effect);
        scheduleTick();
    }

    /** Ticks come only when asked for, so that a deadline that the machines forget to name is missed. */
    private void scheduleTick() {
        long deadline = reservations().nextDeadlineMillis();
        if (deadline == Long.MAX_VALUE) return;
        long atMillis = timeOf(deadline);
        if (atMillis >= tickAtMillis) return;
        tickAtMillis = atMillis;
        later(atMillis - pool.nowMillis(), () -> {
            if (tickAtMillis != atMillis) return;
            tickAtMillis = Long.MAX_VALUE;
            if (reservations().nextDeadlineMillis() <= clockMillis()) step(TICK);
            else scheduleTick();
        });
    }

    private void perform(Effect effect) {
        if (effect instanceof Effect.Send send) {
            pool.job(send.message().header().attempt().job()).messages++;
            SimulatedNode to = pool.node(send.to());
            Event received = new Event.Received(id, send.message());
            pool.network.carry(id, to.id, () -> to.deliver(received));
        } else if (effect instanceof Effect.Leased leased) {
            savedLeases.put(leased.lease().attempt(), leased.lease());
        } else if (effect instanceof Effect.Kill kill) {
            savedLeases.remove(kill.attempt());
            later(pool.random.nextInt(1, pool.killMillis + 1), () -> deliver(new Event.ProcessesEnded(kill.attempt())));
        } else if (effect instanceof Effect.Start start) {
            pool.job(start.attempt().job()).allocation.onStart(start);
        } else if (effect instanceof Effect.Lost lost) {
            pool.job(lost.attempt().job()).allocation.onLost(lost);
        } else if (effect instanceof Effect.Wanted wanted) {
            pool.job(wanted.attempt().job()).wanted = true;
        } else if (effect instanceof Effect.Waiting waiting) {
            pool.job(waiting.job()).told.add(waiting.reason());
        } else if (effect instanceof Effect.GaveUp gaveUp) {
            SimulatedJob job = pool.job(gaveUp.job());
            job.told.add(gaveUp.reason());
            job.state = SimulatedJob.State.GAVE_UP;
            job.endedAtMillis = pool.nowMillis();
            later(0, () -> cancel(job));
        }
    }
}
