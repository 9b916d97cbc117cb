package potluck.core.allocation;

import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;

/** Slots that are held for steps. Only the submitter knows when the last of those has been. */
final class Holding implements Activity {
    private final NodeId submitter;
    private final Consumer<AllocationEffect> effects;
    private @Nullable Outcome outcome;
    private boolean begun;
    private boolean lastStepEnds;
    private boolean ending;
    private boolean drained;

    Holding(NodeId submitter, Consumer<AllocationEffect> effects) {
        this.submitter = submitter;
        this.effects = effects;
    }

    @Override
    public void apply(NodeId node, StepEvent event, long nowMillis) {
        if (!node.equals(submitter)) return;
        if (event instanceof StepEvent.Finished finished && outcome == null) outcome = finished.outcome();
        begun |= event instanceof StepEvent.Begun;
        lastStepEnds |= event instanceof StepEvent.LastStepEnds;
        drained |= event instanceof StepReport.Drained;
    }

    @Override
    public Optional<Failure> advance(long nowMillis) {
        return Optional.empty();
    }

    @Override
    public boolean hasStarted() {
        return begun;
    }

    @Override
    public boolean isOver(long nowMillis) {
        return outcome != null;
    }

    @Override
    public void end(long graceMillis) {
        ending = true;
        effects.accept(new AllocationEffect.EndStep(graceMillis));
    }

    @Override
    public boolean isEnding() {
        return ending;
    }

    @Override
    public boolean runsNothingMore() {
        return ending || lastStepEnds;
    }

    @Override
    public boolean isDrained() {
        return drained;
    }

    @Override
    public long nextDeadlineMillis() {
        return Long.MAX_VALUE;
    }

    /** Without one, the attempt was interrupted, and that decides. */
    @Override
    public Outcome outcome() {
        return Objects.requireNonNullElse(outcome, Outcome.SUCCESS);
    }

    @Override
    public String warnings() {
        return "";
    }
}
