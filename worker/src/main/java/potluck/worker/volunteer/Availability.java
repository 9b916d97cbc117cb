package potluck.worker.volunteer;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.reservation.Event;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.node.reservation.ReservationLoop;
import potluck.node.reservation.SlotGrants;
import potluck.platform.settings.When;
import potluck.platform.time.Scheduler;

/** Keeps the node's state in step with {@code pause}, {@code resume}, {@code --when}, and whether jobs can start. */
public final class Availability {
    private static final Logger LOG = LoggerFactory.getLogger(Availability.class);
    private static final Duration START_CHECK_INTERVAL = Duration.ofSeconds(20);
    private static final Duration GPU_INTERVAL = Duration.ofSeconds(10);
    private static final Duration INTERVAL = Duration.ofSeconds(2);
    private static final Duration HAND_BACK_TIMEOUT = Duration.ofSeconds(5);

    private static final Duration GRACE_TO_SAVE = Duration.ofSeconds(10);

    /** The most that any job may take to save itself, while its volunteer waits. */
    public static final Duration LONGEST_GRACE = Duration.ofMinutes(5);

    private final Scheduler scheduler;
    private final Roster roster;
    private final When when;
    private final StartCheck startCheck;
    private final IdleSensor sensor = new IdleSensor(Path.of("/"), new Desktop(Path.of("/"), System.getenv()));
    private volatile Runnable onPauseChange = () -> {};
    private volatile boolean paused;
    private volatile boolean gpuIsBusy;
    private volatile String reason = "";
    private final AtomicBoolean reclaiming = new AtomicBoolean();
    private String startProblem = "";
    private LongConsumer onLentUntil = millis -> {};
    private Consumer<String> onTakenBack = why -> {};
    private long lentUntilMillis = Long.MAX_VALUE;
    private boolean closed;

    public Availability(Scheduler scheduler, Roster roster, When when, boolean paused) {
        this(scheduler, roster, when, paused, StartCheck.ofThisAgent());
    }

    Availability(Scheduler scheduler, Roster roster, When when, boolean paused, StartCheck startCheck) {
        this.startCheck = startCheck;
        this.scheduler = scheduler;
        this.roster = roster;
        this.when = when;
        this.paused = paused;
        update();
        if (!when.equals(When.ALWAYS)) scheduler.every(INTERVAL, this::update);
        scheduler.every(START_CHECK_INTERVAL, this::checkStarting);
    }

    public boolean isPaused() {
        return paused;
    }

    /** Why the node takes no jobs although it is not paused, or "". */
    public String reason() {
        return reason;
    }

    public void setPaused(boolean wanted) {
        paused = wanted;
        update();
        onPauseChange.run();
    }

    /** Outside the node's hours, pausing changes nothing that the roster would report. */
    public void onPauseChange(Runnable listener) {
        onPauseChange = listener;
    }

    /** Ends other people's jobs, and returns once they are gone. */
    public void reclaim(SlotGrants grants) {
        Predicate<SlotGrants.Grant> others = grant -> roster.isOther(grant.submitter());
        // To ask a second time is to wait no longer.
        Duration grace = reclaiming.getAndSet(true) ? Duration.ZERO : GRACE_TO_SAVE;
        grants.takeBack(others, "its volunteer took the machine back (potluck pause --now)", grace);
        grants.awaitNoGrant(others, HAND_BACK_TIMEOUT);
        reclaiming.set(false);
    }

    /** From now on the node turns away jobs that would outlast its hours, and moves those that can when it is taken back. */
    public synchronized void govern(ReservationLoop loop, SlotGrants grants) {
        onLentUntil = millis -> loop.post(new Event.LentUntil(millis));
        onTakenBack = why -> scheduler.run(() -> grants.takeBack(
                grant -> roster.isOther(grant.submitter()) && grant.saveMillis() > 0, why, LONGEST_GRACE));
        lentUntilMillis = Long.MAX_VALUE;
        update();
    }

    /** From now on, a busy GPU counts as use of the machine. */
    public void watch(GpuUse gpus) {
        scheduler.every(GPU_INTERVAL, () -> gpuIsBusy = gpus.isBusy());
    }

    /** The agent is about to end. */
    public synchronized void close() {
        closed = true;
        update();
    }

    void checkStarting() {
        if (roster.self().slots() == 0) return;
        String problem = startCheck.problem().orElse("");
        synchronized (this) {
            boolean changed = problem.isEmpty() != startProblem.isEmpty();
            if (!changed) return;
            if (!problem.isEmpty()) LOG.warn("this node takes no jobs now, since {}", problem);
            startProblem = problem;
            update();
        }
    }

    private synchronized void update() {
        boolean wasLent = reason.isEmpty();
        if (!startProblem.isEmpty()) reason = startProblem;
        else if (when.onlyIdle())
            reason = sensor.whyInUse(scheduler.millis(), Instant.ofEpochMilli(scheduler.wallMillis()))
                    .orElse(gpuIsBusy ? "another program keeps its GPU busy" : "");
        else reason = when.includes(timeOfDay()) ? "" : "it is lent only from " + when.from() + " to " + when.until();
        String state = paused || closed || !startProblem.isEmpty()
                ? NodeInfo.PAUSED
                : reason.isEmpty() ? NodeInfo.READY : when.onlyIdle() ? NodeInfo.IN_USE : NodeInfo.PAUSED;
        roster.changeSelf(self -> self.lending(self.slots(), state));
        if (wasLent && !reason.isEmpty() && startProblem.isEmpty()) onTakenBack.accept(reason);
        when.timeLeft(timeOfDay()).ifPresent(left -> {
            long until = scheduler.millis() + left.toMillis();
            if (Math.abs(until - lentUntilMillis) < INTERVAL.toMillis()) return;
            lentUntilMillis = until;
            onLentUntil.accept(until);
        });
    }

    private LocalTime timeOfDay() {
        return LocalTime.ofInstant(Instant.ofEpochMilli(scheduler.wallMillis()), ZoneId.systemDefault());
    }
}
