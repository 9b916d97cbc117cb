package potluck.coordinator.array;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.slots.CheckedJob;
import potluck.coordinator.steps.HeldSlots;
import potluck.coordinator.steps.JobVariables;
import potluck.coordinator.steps.OpenScripts;
import potluck.core.FailureException;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.array.ArrayTask;
import potluck.platform.Causes;

/** Starts one task of an array on the slots of a lane. */
final class TaskStarter {
    private final CheckedJob job;
    private final TaskList list;
    private final OpenScripts scripts;

    TaskStarter(CheckedJob job, TaskList list, OpenScripts scripts) {
        this.job = job;
        this.list = list;
        this.scripts = scripts;
    }

    /** The result completes when the task's output is written. */
    CompletableFuture<Outcome> start(ArrayTask task, HeldSlots slots) {
        JobOutput output = job.output().ofTask(task.number(), task.isRepeat(), slots.goesOn());
        CompletableFuture<Outcome> run;
        try {
            run = run(task, slots, output);
        } catch (IOException | FailureException e) {
            run = CompletableFuture.completedFuture(Outcome.failed(Causes.asFailure("cannot start the task", e)));
        }
        return run.thenApply(outcome -> {
            output.noteInFile(outcome.render(false));
            output.close();
            return outcome;
        });
    }

    private CompletableFuture<Outcome> run(ArrayTask task, HeldSlots slots, JobOutput output) throws IOException {
        JobRequest request = job.request();
        JobVariables variables = JobVariables.ofAttempt(task.restarts())
                .ofTask(request, list, task.number())
                .ofScript(request, output.files().names(), slots, task.restarts());
        return request.role() == JobRequest.Role.SLOTS
                ? scripts.run(slots, request, request.work(Work.Kind.SCRIPT), Caller.nobody(), output, variables.list())
                : slots.runTask(job.source(), output, variables.list());
    }
}
