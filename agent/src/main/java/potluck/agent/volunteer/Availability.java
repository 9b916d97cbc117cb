package potluck.agent.volunteer;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.agent.reservation.SlotGrants;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.settings.When;
import potluck.platform.time.Scheduler;

/** Keeps the node's state in step with {@code pause}, {@code resume}, {@code --when}, and whether jobs can start. */
public final class Availability {
    private static final Logger LOG = LoggerFactory.getLogger(Availability.class);
    private static final Duration START_CHECK_INTERVAL = Duration.ofSeconds(20);
    private static final Duration INTERVAL = Duration.ofSeconds(2);
    private static final Duration HAND_BACK_PATIENCE = Duration.ofSeconds(5);

    private final Scheduler scheduler;
    private final Roster roster;
    private final When when;
    private final StartCheck startCheck;
    private final IdleSensor sensor = new IdleSensor(Path.of("/"), new Desktop(Path.of("/"), System.getenv()));
    private volatile Runnable onPauseChange = () -> {};
    private volatile boolean paused;
    private volatile String reason = "";
    private String startProblem = "";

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
        grants.revoke(roster::isOther, "its volunteer took the machine back (potluck pause --now)");
        grants.awaitNone(roster::isOther, HAND_BACK_PATIENCE);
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
        if (!startProblem.isEmpty()) reason = startProblem;
        else if (when.onlyIdle())
            reason = sensor.whyInUse(scheduler.millis(), Instant.now()).orElse("");
        else
            reason = when.includes(LocalTime.now(ZoneId.systemDefault()))
                    ? ""
                    : "it is lent only from " + when.from() + " to " + when.until();
        String state = paused || !startProblem.isEmpty()
                ? NodeInfo.PAUSED
                : reason.isEmpty() ? NodeInfo.READY : when.onlyIdle() ? NodeInfo.IN_USE : NodeInfo.PAUSED;
        roster.changeSelf(self -> self.lending(self.slots(), state));
    }
}
