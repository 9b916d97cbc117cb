package potluck.core.simulator;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import potluck.core.allocation.AllocationEffect;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.Outcome;
import potluck.core.job.JobLife;
import potluck.core.job.Milestone;
import potluck.core.job.Progress;

/** Plays the agents around one job's {@link JobLife}, keeps its journal, and checks what each of them makes of the job. */
final class SimulatedLife {
    private final SimulatedPool pool;
    private final SimulatedJob job;
    private final boolean mayRunAgain;
    private final Predicate<Milestone> isWritten;
    private final List<Milestone> journal = new ArrayList<>();

    private JobLife life;
    /** How many entries would outlast a power cut. */
    private int forced;

    private int crashesSeen;
    private boolean suspended;
    private boolean putOff;
    private boolean isRunning;
    private boolean hasDoneItsWork;
    private boolean goesOn;
    private boolean isLost;

    /** A test can break the journal with {@code isWritten}. */
    SimulatedLife(SimulatedPool pool, SimulatedJob job, boolean mayRunAgain, Predicate<Milestone> isWritten) {
        this.pool = pool;
        this.job = job;
        this.mayRunAgain = mayRunAgain;
        this.isWritten = isWritten;
        begin();
    }

    private void begin() {
        life = new JobLife();
        life.begin();
        crashesSeen = job.submitter.crashes;
        suspended = false;
        putOff = false;
    }

    /** Its agent restarts as soon as the job has been put off. */
    void suspend() {
        if (job.hasEnded() || !job.detached || !mayRunAgain) return;
        suspended = true;
        life.suspend(job.moves).forEach(this::perform);
    }

    /** Whether the next agent takes the job up. */
    boolean comesBack(boolean ranksGoOn) {
        if (isLost) return false;
        if (crashesSeen != job.submitter.crashes)
            journal.subList(pool.random.nextInt(forced, journal.size() + 1), journal.size())
                    .clear();
        Progress progress = new Progress();
        journal.forEach(progress::add);
        Optional<List<Milestone>> writes = progress.afterRestart(ranksGoOn, mayRunAgain);
        pool.note(job.submitter.id, "reads " + journal + " of " + job.id + " -> " + writes);
        isLost = writes.isEmpty();
        // A power cut may take the news that the job waits again, and it then counts as lost rather than run twice.
        Invariants.require(
                !isLost || !putOff || crashesSeen != job.submitter.crashes, "a job that was put off is lost");
        if (isLost) return false;
        Invariants.require(!hasDoneItsWork, "a job that has done its work is taken up");
        Invariants.require(mayRunAgain || ranksGoOn || !isRunning, "a job runs again that must not");
        writes.get().forEach(this::write);
        goesOn = ranksGoOn;
        isRunning = ranksGoOn;
        begin();
        return true;
    }

    void on(AllocationEffect effect) {
        if (effect instanceof AllocationEffect.Launch) {
            isRunning = true;
            if (!goesOn) life.launched().forEach(this::perform);
            goesOn = false;
        } else if (effect instanceof AllocationEffect.EndStep) {
            hasDoneItsWork = !suspended;
            life.ending().forEach(this::perform);
        } else if (effect instanceof AllocationEffect.Requeued) {
            isRunning = false;
            hasDoneItsWork = false;
            goesOn = false;
            life.requeued().forEach(this::perform);
        } else if (effect instanceof AllocationEffect.Ended ended) {
            life.ended(ended.outcome()).forEach(this::perform);
        }
    }

    boolean isPutOff() {
        return putOff;
    }

    private void perform(JobLife.Effect effect) {
        if (effect instanceof JobLife.Effect.Write write) write(write.milestone());
        else if (effect instanceof JobLife.Effect.StopRun stop)
            job.submitter.later(0, () -> job.allocation.tell(new AllocationEvent.Stop(stop.outcome())));
        else if (effect instanceof JobLife.Effect.Recall) {
            if (!job.allocation.recallAll()) life.stop(Outcome.SUSPENDED).forEach(this::perform);
        } else if (effect instanceof JobLife.Effect.PutOff) {
            putOff = true;
            job.submitter.later(0, () -> pool.restartAgent(job.submitter, pool.random.nextInt(2_000)));
        }
    }

    private void write(Milestone milestone) {
        if (!isWritten.test(milestone)) return;
        journal.add(milestone);
        if (milestone.isVital()) forced = journal.size();
    }
}
