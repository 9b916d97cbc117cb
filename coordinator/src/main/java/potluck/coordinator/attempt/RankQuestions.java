package potluck.coordinator.attempt;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.allocation.StepReport;
import potluck.dialect.SlurmCommands;
import potluck.dialect.SlurmPool;
import potluck.platform.Causes;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;
import potluck.protocol.job.StepOrder;
import potluck.protocol.local.Invocation;

/** Answers the commands of Slurm's that ranks call. They may come from any node of a job, so each concerns that job alone. */
public final class RankQuestions {
    // A supervisor sends an answer without waiting, so that must fit in a socket's buffer.
    private static final int MAX_ANSWER_CHARS = 30_000;
    private static final int QUESTIONS_PER_RANK = 4;

    private final Function<JobId, SlurmPool> poolOf;

    /** {@code poolOf} gives the pool as the ranks of a job may know it. */
    public RankQuestions(Function<JobId, SlurmPool> poolOf) {
        this.poolOf = poolOf;
    }

    Desk open(Scheduler scheduler, JobId job, int ranks) {
        return new Desk(new TaskQueue(scheduler), job, ranks);
    }

    /** Takes one step's questions, in turn. */
    final class Desk {
        private final TaskQueue queue;
        private final JobId job;
        private final Semaphore room;

        private Desk(TaskQueue queue, JobId job, int ranks) {
            this.queue = queue;
            this.job = job;
            room = new Semaphore(QUESTIONS_PER_RANK * ranks);
        }

        /** Never blocks. One that finds no room is asked again. */
        void take(StepReport.Asked question, Consumer<StepOrder> asker) {
            if (!room.tryAcquire()) return;
            queue.add(() -> {
                room.release();
                asker.accept(answer(job, question));
            });
        }
    }

    private StepOrder.Answer answer(JobId job, StepReport.Asked question) {
        try {
            return new StepOrder.Answer(question.call(), 0, textOf(Invocation.parse(question.invocation()), job));
        } catch (IOException | FailureException e) {
            return new StepOrder.Answer(
                    question.call(),
                    1,
                    Causes.asFailure("cannot answer the command", e).render());
        }
    }

    /** What that command prints, on any node of the job. */
    public String textOf(Invocation typed, JobId job) {

        String problem = "`" + typed.verb().word() + "` cannot do that on a job's nodes";
        if (!SlurmCommands.answers(typed))
            throw Failure.cannot(
                            problem,
                            "only a batch script that names a launcher can start steps and jobs",
                            "call it from a batch script itself, or from the shell of `salloc` or `potluck alloc`")
                    .exception();
        String text = SlurmCommands.answer(typed, poolOf.apply(job)).orElse("See `potluck slurm --help`.\n");
        if (text.length() <= MAX_ANSWER_CHARS) return text;
        throw Failure.cannot(
                        problem,
                        "its answer is too long",
                        "ask for less, or run it on the machine that submitted the job")
                .exception();
    }
}
