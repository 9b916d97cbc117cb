package potluck.agent.job;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import potluck.core.reservation.Attempt;
import potluck.platform.Causes;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;

/** One attempt's view of its job's events. */
final class AttemptInbox {
    static final long NEVER = Long.MAX_VALUE;

    /** The job was told to stop. */
    static final class Stopped extends Exception {
        final transient Outcome outcome;

        Stopped(Outcome outcome) {
            super(null, null, false, false);
            this.outcome = outcome;
        }
    }

    /** When the slots were committed. */
    final long openedAt = Uptime.millis();

    private final Job job;
    private final Attempt attempt;

    AttemptInbox(Job job, Attempt attempt) {
        this.job = job;
        this.attempt = attempt;
    }

    void post(AttemptEvent event) {
        job.post(new JobEvent.During(attempt, event));
    }

    /** Does slow work elsewhere, so that the job still hears of cancellations and losses. */
    void postWhenDone(Callable<AttemptEvent> work) {
        Background.run(() -> post(Background.call(work)
                .exceptionally(error -> new AttemptEvent.Broken(Causes.asFailure("cannot prepare the job", error)))
                .join()));
    }

    /** Null if nothing comes by {@code deadline}. */
    @Nullable
    AttemptEvent next(long deadline) throws InterruptedException, Stopped {
        for (JobEvent event = job.next(deadline); event != null; event = job.next(deadline)) {
            if (event instanceof JobEvent.Stop stop) throw new Stopped(stop.outcome());
            if (event instanceof JobEvent.During during && during.attempt().equals(attempt)) return during.event();
        }
        return null;
    }
}
