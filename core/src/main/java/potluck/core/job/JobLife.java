package potluck.core.job;

import java.util.List;
import potluck.core.allocation.Outcome;

/** One job under one agent. Each method is an event, and gives what its caller must do, in order. Any thread may call it. */
public final class JobLife {
    public sealed interface Effect {
        record Write(Milestone milestone) implements Effect {}

        record StopRun(Outcome outcome) implements Effect {}

        /** Have the run save itself and wait again. If it cannot, {@link JobLife#stop} it as {@link Outcome#SUSPENDED}. */
        record Recall() implements Effect {}

        /** The job has no run that would end, so report {@link JobLife#ended} in its place. */
        record EndUnbegun(Outcome outcome) implements Effect {}

        /** Last: leave the journal for the next agent. */
        record PutOff() implements Effect {}

        /** Last: write the job's record, and delete its journal. */
        record Finish(Outcome outcome) implements Effect {}
    }

    private final Progress progress = new Progress();
    private boolean begun;
    private boolean stopped;
    private boolean suspended;

    /** The jobs before it allow it to run. False if it must not, since it has been stopped. */
    public synchronized boolean begin() {
        begun = !stopped;
        return begun;
    }

    public synchronized List<Effect> stop(Outcome outcome) {
        boolean isFirst = !stopped;
        stopped = true;
        if (begun) return List.of(new Effect.StopRun(outcome));
        return isFirst ? List.of(new Effect.EndUnbegun(outcome)) : List.of();
    }

    /** Its agent is about to end. With {@code maySave}, it waits a while for the job to save itself. */
    public synchronized List<Effect> suspend(boolean maySave) {
        suspended = true;
        // One that has done its work must not do it again.
        if (progress.ranksHaveEnded()) return List.of();
        return begun && maySave ? List.of(new Effect.Recall()) : stop(Outcome.SUSPENDED);
    }

    /** Its ranks are about to start. */
    public synchronized List<Effect> launched() {
        return List.of(reach(Milestone.LAUNCHED));
    }

    /** Its ranks have ended, or are being ended. */
    public synchronized List<Effect> ending() {
        return suspended ? List.of() : List.of(reach(Milestone.RANKS_ENDED));
    }

    public synchronized List<Effect> requeued() {
        Effect write = reach(Milestone.REQUEUED);
        return suspended ? List.of(write, new Effect.StopRun(Outcome.SUSPENDED)) : List.of(write);
    }

    public synchronized List<Effect> ended(Outcome outcome) {
        return outcome.equals(Outcome.SUSPENDED)
                ? List.of(reach(Milestone.REQUEUED), new Effect.PutOff())
                : List.of(new Effect.Finish(outcome));
    }

    private Effect reach(Milestone milestone) {
        progress.add(milestone);
        return new Effect.Write(milestone);
    }
}
