package potluck.agent.job.steps;

import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.agent.dialect.JobShape;
import potluck.agent.job.output.Attached;
import potluck.agent.job.output.Caller;
import potluck.agent.job.output.JobLog;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.output.OutputFiles;
import potluck.agent.job.plan.JobEnvironment;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.plan.Submission;
import potluck.core.Failure;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.platform.RawPaths;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.SpecEncoder;
import potluck.protocol.spec.JobSpec;

/** One run of a batch script, or of the command of {@code alloc}, and the steps that it starts. */
public final class ScriptRun {
    private final Scheduler scheduler;
    private final HeldSlots slots;
    private final JobRequest request;
    private final JobOutput output;
    private final List<ProcessSpec.Variable> variables;
    private final Set<InnerRun> steps = new HashSet<>();
    private int begun;
    private @Nullable CompletableFuture<?> stepsEnded;

    ScriptRun(
            Scheduler scheduler,
            HeldSlots slots,
            JobRequest request,
            JobOutput output,
            List<ProcessSpec.Variable> variables) {
        this.scheduler = scheduler;
        this.slots = slots;
        this.request = request;
        this.output = output;
        this.variables = variables;
    }

    public JobRequest request() {
        return request;
    }

    public JobShape shape() {
        return slots.shape();
    }

    CompletableFuture<Outcome> start(Work work, Caller caller, List<ProcessSpec.Variable> own)
            throws ProtocolException {
        List<ProcessSpec.Variable> all =
                Stream.concat(variables.stream(), own.stream()).toList();
        CompletableFuture<Outcome> outcome;
        if (request.script() == null) {
            outcome = startCommand(caller, all).applyToEither(slots.ending(), Function.identity());
        } else {
            InnerRun script =
                    slots.runScript(Submission.of(request.as(JobRequest.Role.SCRIPT_HERE)), work, output, all);
            var unused = script.ending().thenCompose(this::endSteps);
            outcome = script.ended();
        }
        return outcome.thenCompose(last -> endSteps(Duration.ZERO).thenApply(ended -> last));
    }

    private CompletableFuture<Outcome> startCommand(Caller caller, List<ProcessSpec.Variable> all)
            throws ProtocolException {
        List<ProcessSpec.Variable> environment = new ArrayList<>(
                List.of(ProcessSpec.Variable.set("POTLUCK_JOB", request.id().value())));
        new JobEnvironment(request.spec(), request.origin().environment())
                .local()
                .forEach((name, value) -> environment.add(ProcessSpec.Variable.set(name, value)));
        ProcessSpec spec = ProcessSpec.of(request.command())
                .environment(environment)
                .environment(all)
                .directory(RawPaths.text(request.origin().directory()))
                .build();
        if (request.origin().terminal() && request.spec().task().command().size() == 1)
            output.inform("job " + request.id() + " has " + slots.describe()
                    + "; mpirun and srun start steps there, and leaving gives them back");
        output.flush();
        return caller.startCommand(SpecEncoder.encode(spec))
                .thenApply(status -> status == 0 ? Outcome.SUCCESS : Outcome.exited("the command", status));
    }

    private synchronized CompletableFuture<?> endSteps(Duration grace) {
        if (stepsEnded != null) return stepsEnded;
        if (!steps.isEmpty() && !slots.isOver())
            output.warn("warning: the script has ended, and so does what it left running: "
                    + Text.count(steps.size(), "step")
                    + "; to wait for steps that were started with &, end the script with `wait`");
        stepsEnded = InnerRun.stopAll(List.copyOf(steps), Outcome.cancelled("its script has ended"), grace);
        return stepsEnded;
    }

    /** A step, and the status that its command is to exit with once all its output is sent. */
    public record Started(Attached step, CompletableFuture<Integer> status) {}

    /** Blocks while it reads the program. Bad input, or a step that is larger than the allocation, fails at once. */
    public Started startStep(Submission submission, Caller caller, List<String> notices) {
        JobSpec spec = submission.request().spec();
        JobSpec.Origin origin = spec.origin();
        OutputFiles files = new OutputFiles(
                origin.directory(), spec.streams(), output.files().names().ofStep(nextNumber()));
        files.check();
        JobOutput own = new JobOutput(scheduler, spec, origin.terminal(), caller, JobLog.none(), files);
        notices.forEach(output::warnOnce);
        InnerRun step = begin(submission, caller, own);
        return new Started(step, step.ended().thenApply(outcome -> {
            forget(step);
            own.say(outcome.render(spec.streams().quiet())
                    .replaceFirst("^potluck: the job (was|ran) ", "potluck: the step $1 "));
            own.close();
            return outcome.status();
        }));
    }

    private synchronized int nextNumber() {
        return begun++;
    }

    private synchronized InnerRun begin(Submission submission, Caller caller, JobOutput own) {
        if (stepsEnded != null) throw hasEnded().exception();
        InnerRun step = slots.runStep(submission, caller, own, variables);
        steps.add(step);
        return step;
    }

    private synchronized void forget(InnerRun step) {
        steps.remove(step);
    }

    public static Failure hasEnded() {
        return Failure.cannot(
                "cannot start the step",
                "the job that it would be part of has ended",
                "start it from a batch script, or in `potluck alloc`");
    }
}
