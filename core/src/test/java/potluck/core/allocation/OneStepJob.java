package potluck.core.allocation;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/** An {@link Allocation} and its one {@link InnerStep}, wired as the agent wires them for {@code run}. It gives only the effects that reach ranks, workers or the user. */
public final class OneStepJob {
    private static final Outcome ENDED = Outcome.cancelled("its job has ended");

    private final Allocation allocation;
    private final Work work;
    private final NodeId submitter;
    private final Queue<Runnable> pending = new ArrayDeque<>();
    private final List<AllocationEffect> effects = new ArrayList<>();
    private AllocationEvent.Reserved reserved;
    private @Nullable InnerStep step;
    private boolean isKilled;
    private boolean isAwaited;
    private long now;

    /** If the work is {@link Work.Kind#HOLDING}, the caller plays the steps. */
    public OneStepJob(Allocation.Terms terms, Work work, Candidates candidates) {
        allocation = new Allocation(terms, candidates);
        submitter = terms.submitter();
        this.work = work;
    }

    public boolean isWaiting() {
        return allocation.isWaiting();
    }

    public long nextDeadlineMillis() {
        return Math.min(allocation.nextDeadlineMillis(), step == null ? Long.MAX_VALUE : step.nextDeadlineMillis());
    }

    public List<AllocationEffect> step(AllocationEvent event, long nowMillis) {
        now = nowMillis;
        if (event instanceof AllocationEvent.Reserved slots && allocation.isWaiting()) reserved = slots;
        if (work.kind() == Work.Kind.HOLDING) return allocation.step(event, now);
        route(event);
        toAllocation(new AllocationEvent.Tick());
        toStep(new AllocationEvent.Tick());
        while (!pending.isEmpty()) pending.remove().run();
        List<AllocationEffect> due = List.copyOf(effects);
        effects.clear();
        return due;
    }

    private void route(AllocationEvent event) {
        if (!(event instanceof AllocationEvent.During during)) {
            toAllocation(event);

            return;
        }
        if (reserved == null || !during.attempt().equals(reserved.attempt())) return;
        AttemptEvent said = during.event();
        if (said instanceof AttemptEvent.InStep report) {
            toStep(said);
            if (report.event() instanceof StepReport.Drained) toStep(new AttemptEvent.WorkerDone(report.node()));
        } else if (said instanceof AttemptEvent.ConnectionFailed) {
            toStep(said);
        } else {
            toAllocation(event);
            if (said instanceof AttemptEvent.Heard
                    || said instanceof AttemptEvent.WorkerDone
                    || said instanceof AttemptEvent.Recalled) toStep(said);
        }
    }

    private void toAllocation(AllocationEvent event) {
        pending.add(() -> allocation.step(event, now).forEach(this::fromAllocation));
    }

    private void toAllocation(StepEvent event) {
        toAllocation(new AllocationEvent.During(reserved.attempt(), new AttemptEvent.InStep(submitter, event)));
    }

    private void toStep(AttemptEvent event) {
        toStep(new AllocationEvent.During(reserved.attempt(), event));
    }

    private void toStep(AllocationEvent event) {
        pending.add(() -> tellStep(event));
    }

    private void tellStep(AllocationEvent event) {
        if (step != null) step.step(event, now).forEach(this::fromStep);
    }

    private void fromAllocation(AllocationEffect effect) {
        if (effect instanceof AllocationEffect.Launch) {
            step = new InnerStep(work.untimed(), -1);
            isAwaited = false;
            tellStep(new AllocationEvent.Reserved(reserved.attempt(), reserved.ranks(), 0));
            tellStep(new AllocationEvent.During(reserved.attempt(), new AttemptEvent.Ordered()));
            for (NodeId worker : reserved.ranks().workers())
                tellStep(new AllocationEvent.During(reserved.attempt(), new AttemptEvent.WorkerReady(worker)));
        } else if (effect instanceof AllocationEffect.EndStep end) {
            isAwaited = true;
            if (step == null) toAllocation(new StepReport.Drained());
            else tellStep(new AllocationEvent.Stop(ENDED, end.graceMillis()));
        } else if (effect instanceof AllocationEffect.SignalRanks signal) {
            tellStep(new AllocationEvent.Signal(signal.signal()));
        } else {
            if (effect instanceof AllocationEffect.Disconnect silent)
                toStep(new AttemptEvent.WorkerDone(silent.worker()));
            effects.add(effect);
        }
    }

    private void fromStep(AllocationEffect effect) {
        if (effect instanceof AllocationEffect.Launched) toAllocation(new StepEvent.Begun());
        if (effect instanceof AllocationEffect.EndStep end) isKilled = end.graceMillis() == 0;
        if (effect instanceof AllocationEffect.Collect) {
            if (isKilled) toAllocation(new StepEvent.LastStepEnds());
        } else if (effect instanceof AllocationEffect.Deliver) {
            toStep(new AttemptEvent.Delivered());
        } else if (effect instanceof AllocationEffect.Doomed doom) {
            toAllocation(new AllocationEvent.During(reserved.attempt(), new AttemptEvent.StepDoomed(doom.outcome())));
        } else if (effect instanceof AllocationEffect.CutOff cut) {
            lose(cut.loss());
            effects.add(effect);
        } else if (effect instanceof AllocationEffect.Disconnect silent) {
            lose(new AttemptEvent.NodeLost(silent.worker(), "it stopped answering during a step"));
        } else if (effect instanceof AllocationEffect.Ended ended) {
            step = null;
            toAllocation(new StepEvent.Finished(ended.outcome()));
            if (isAwaited) toAllocation(new StepReport.Drained());
        } else if (!(effect instanceof AllocationEffect.Prepare
                || effect instanceof AllocationEffect.Prepared
                || effect instanceof AllocationEffect.ResultsSafe
                || effect instanceof AllocationEffect.Close)) {
            effects.add(effect);
        }
    }

    private void lose(AttemptEvent.NodeLost loss) {
        toAllocation(new AllocationEvent.During(reserved.attempt(), loss));
    }
}
