package potluck.core.allocation;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One step on slots that an {@link Allocation} holds. It reserves nothing, and is tried once. */
public final class InnerStep implements Lifecycle {
    private final Work work;
    private final long runningMillis;
    private final List<AllocationEffect> effects = new ArrayList<>();
    private @Nullable AllocationAttempt attempt;
    private boolean stopped;
    private boolean doomed;
    private boolean ended;

    /** {@code runningMillis} is negative unless its ranks have been running since before this agent started. */
    public InnerStep(Work work, long runningMillis) {
        this.runningMillis = runningMillis;
        this.work = work;
    }

    /** It begins with {@link AllocationEvent.Reserved}. */
    @Override
    public List<AllocationEffect> step(AllocationEvent event, long nowMillis) {
        if (ended) return List.of();
        apply(event, nowMillis);
        if (attempt != null) advance(attempt, nowMillis);
        List<AllocationEffect> due = List.copyOf(effects);
        effects.clear();
        return due;
    }

    @Override
    public long nextDeadlineMillis() {
        return attempt == null || ended ? Long.MAX_VALUE : attempt.nextDeadlineMillis();
    }

    private void apply(AllocationEvent event, long nowMillis) {
        if (event instanceof AllocationEvent.Reserved reserved && attempt == null) {
            attempt = new AllocationAttempt(reserved, work, runningMillis, nowMillis, effects::add);
            effects.add(new AllocationEffect.Prepare(reserved.attempt()));
        } else if (event instanceof AllocationEvent.Stop stop && !stopped) {
            stopped = true;
            if (attempt == null) end(stop.outcome());
            else attempt.stop(stop);
        } else if (event instanceof AllocationEvent.During during && attempt != null) {
            // Its allocation hears of that too, and sends the one signal.
            if (!(during.event() instanceof AttemptEvent.Recalled)) attempt.apply(during.event(), nowMillis);
        } else if (event instanceof AllocationEvent.Signal signal && attempt != null) {
            attempt.signal(signal.number());
        }
    }

    private void advance(AllocationAttempt running, long nowMillis) {
        AttemptResult result = running.advance(nowMillis, false);
        // Before all that follows from it.
        if (!doomed) running.doom().ifPresent(outcome -> effects.add(0, new AllocationEffect.Doomed(outcome)));
        doomed = running.isFinal();
        if (result == null) return;
        effects.add(new AllocationEffect.Close(running.failedToLaunch()));
        if (result instanceof AttemptResult.Final last) end(last.outcome());
        else if (result instanceof AttemptResult.Moved) end(Outcome.SAVED);
        else if (result instanceof AttemptResult.Lost lost) end(Outcome.failed(lost.failure()));
        else
            end(Outcome.failed(
                    ((AttemptResult.Obstructed) result).obstacles().get(0).failure()));
    }

    private void end(Outcome outcome) {
        ended = true;
        effects.add(new AllocationEffect.Ended(outcome));
    }
}
