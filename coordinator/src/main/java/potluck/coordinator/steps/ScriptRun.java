package potluck.coordinator.steps;

import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.kept.KeptStep;
import potluck.coordinator.output.Attached;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.OutputFiles;
import potluck.coordinator.output.OutputMarks;
import potluck.coordinator.plan.JobEnvironment;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.dialect.JobShape;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.SpecEncoder;
import potluck.protocol.spec.JobSpec;

/** One run of a batch script, or of the command of {@code alloc}, and the steps that it starts. */
public final class ScriptRun {
    // The command of a step tries again several times a second, so one that takes longer to find a new agent has gone.
    private static final Duration COMMAND_TIMEOUT = Duration.ofSeconds(10);

    private final Scheduler scheduler;
    private final HeldSlots slots;
    private final JobRequest request;
    private final JobOutput output;
    private final List<ProcessSpec.Variable> variables;
    private final Set<InnerRun> steps = new HashSet<>();

    private @Nullable CompletableFuture<?> stepsEnded;
    private volatile @Nullable ScriptOnWorker onWorker;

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
        return slots.shape(onWorker == null ? null : request.root());
    }

    /** Empty unless the script of that allocation is this one, and runs on {@code node}. */
    public Optional<ScriptOnWorker> on(NodeId node, Attempt allocation) {
        return Optional.ofNullable(onWorker)
                .filter(script -> script.node().id().equals(node)
                        && slots.allocation().attempt().equals(allocation));
    }

    /** The script must not hear so and go on. */
    public void lostCommandOn(NodeId node) {
        slots.lostCommandOn(node);
    }

    private InnerRun startScript(Work work, List<ProcessSpec.Variable> atHome) {
        boolean isWanted = ScriptOnWorker.isWanted(request.spec(), slots.hosts());
        Optional<String> obstacle =
                isWanted ? ScriptOnWorker.obstacle(request.spec(), slots.self(), slots.hosts()) : Optional.empty();
        obstacle.ifPresent(
                cause -> output.warnOnce("the script runs on " + slots.self().name() + ", since " + cause));
        boolean travels = isWanted && obstacle.isEmpty();
        // Only the workspace notes the paths that a script misses in a deputy's snapshot.
        boolean isConfined = travels || slots.self().isDeputy();
        JobRequest script = travels
                ? request.as(JobRequest.Role.SCRIPT_ANYWHERE)
                : isConfined ? request.asScriptInSandbox() : request.as(JobRequest.Role.SCRIPT_HERE);
        JobSource source = slots.goesOn() ? new JobSource(script) : new JobSource(Submission.of(script));
        if (!isConfined) return slots.runScript(slots.self(), source, work, output, atHome);
        NodeInfo node = travels ? slots.hosts().get(0).runner() : slots.self();
        onWorker = new ScriptOnWorker(request, node, () -> slots.allocation().confine(source.submission()));
        return slots.runScript(
                node,
                source,
                work,
                output,
                Stream.concat(variables.stream(), ScriptVariables.onWorker(slots.hosts()).stream())
                        .toList());
    }

    CompletableFuture<Outcome> start(Work work, Caller caller, List<ProcessSpec.Variable> own)
            throws ProtocolException {
        List<ProcessSpec.Variable> all =
                Stream.concat(variables.stream(), own.stream()).toList();
        CompletableFuture<Outcome> outcome;
        if (request.script() == null) {
            outcome = startCommand(caller, all).applyToEither(slots.ending(), Function.identity());
        } else {

            if (slots.goesOn()) scheduler.after(COMMAND_TIMEOUT, this::endUnclaimedSteps);
            InnerRun script = startScript(work, all);
            var unused = script.ending().thenCompose(this::endSteps);
            outcome = script.ended();
        }
        return outcome.thenCompose(last -> endSteps(Duration.ZERO).thenApply(ended -> last));
    }

    private CompletableFuture<Outcome> startCommand(Caller caller, List<ProcessSpec.Variable> all)
            throws ProtocolException {
        List<ProcessSpec.Variable> environment = new ArrayList<>(
                List.of(ProcessSpec.Variable.set("POTLUCK_JOB", request.id().value())));
        new JobEnvironment(request.spec(), request.origin().environment(), "")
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
        slots.begun();
        return caller.startCommand(SpecEncoder.encode(spec))
                .thenApply(status -> status == 0 ? Outcome.SUCCESS : Outcome.exited("the command", status));
    }

    private synchronized CompletableFuture<?> endSteps(Duration grace) {
        if (stepsEnded != null) return stepsEnded;
        endUnclaimedSteps();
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
        int number = slots.nextCommand();
        JobOutput own = outputOf(spec, number, caller);
        own.files().check();
        own.files().checkInput();
        notices.forEach(output::warnOnce);
        return follow(begin(() -> slots.runStep(submission, number, caller, own, variables)), spec, own);
    }

    /** Attaches to the step that {@code bookmark} is of. If that has gone, the script must not hear so and go on. */
    public Started resumeStep(OutputMarks.Mark bookmark, Caller caller) {
        try {
            KeptStep step = slots.claim(bookmark::has).orElseThrow(() -> new IOException("one of its steps has gone"));
            KeptStep.Command command = Objects.requireNonNull(step.command());
            JobOutput own = outputOf(command.spec(), command.number(), caller);
            own.takeUp(bookmark);
            return attach(step, caller, own);
        } catch (IOException e) {
            slots.lostInRestart(Causes.of(e));
            slots.ending().join();
            throw hasEnded().exception();
        }
    }

    /** A command of the script waits for this agent's answer, which no other could give, until the result is run. */
    public Runnable needsAgent() {
        return slots.needsAgent();
    }

    private Started attach(KeptStep step, Caller caller, JobOutput own) {
        KeptStep.Command command = Objects.requireNonNull(step.command());
        JobSource source = new JobSource(request.ofStep(command.spec(), command.root()));
        return follow(begin(() -> slots.attach(step, source, caller, own)), command.spec(), own);
    }

    /** Their commands were killed while no agent ran. Nothing tells what became of their output. */
    private void endUnclaimedSteps() {
        if (slots.claim(any -> true).isPresent()) slots.lostInRestart("the command of one of its steps has gone");
    }

    private JobOutput outputOf(JobSpec spec, int number, Caller caller) {
        OutputFiles files = new OutputFiles(
                spec.origin().directory(),
                spec.streams(),
                output.files().names().ofStep(number));
        if (onWorker != null) files.confineTo(request.root());
        return JobOutput.ofStep(
                scheduler, spec, caller, files, slots.allocation().outlivesAgent());
    }

    private Started follow(InnerRun step, JobSpec spec, JobOutput own) {
        return new Started(step, step.ended().thenApply(outcome -> {
            forget(step);
            own.say(outcome.render(spec.streams().quiet())
                    .replaceFirst("^potluck: the job (was|ran) ", "potluck: the step $1 "));
            own.close();
            return outcome.status();
        }));
    }

    private synchronized InnerRun begin(Supplier<InnerRun> starting) {
        if (stepsEnded != null) throw hasEnded().exception();
        InnerRun step = starting.get();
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
