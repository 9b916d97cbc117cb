package potluck.coordinator.steps;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.attempt.AllocationRunner;
import potluck.coordinator.attempt.Running;
import potluck.coordinator.kept.KeptCommands;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.kept.KeptStep;
import potluck.coordinator.kept.KeptWork;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.Timeline;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.watch.StepWatch;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.StepEvent;
import potluck.core.allocation.StepReport;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.dialect.JobShape;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.CheckpointSignal;
import potluck.protocol.spec.JobSpec;

/** The slots of one attempt at an allocation, and the steps that run or wait there. Any thread may call it. */
public final class HeldSlots implements Running {
    private static final Outcome ENDED = Outcome.cancelled("its job has ended");

    private final Scheduler scheduler;
    private final AllocationRunner attempt;
    private final JobRequest request;
    private final int restarts;
    private final Runnable onWorkEnding;
    private final StepPlacer placer;
    private final Set<InnerRun> steps = new HashSet<>();
    private final List<InnerRun> waiting = new ArrayList<>();
    private final CompletableFuture<Outcome> ending = new CompletableFuture<>();
    private volatile Optional<StepWatch> lastStep = Optional.empty();
    // The steps that have slots, among those that a script has started.
    private final Map<InnerRun, Attempt> placed = new HashMap<>();
    // What an earlier agent has left running here, until this one has attached to it.
    private @Nullable KeptStep earlierMain;
    private final List<KeptStep> earlierSteps = new ArrayList<>();
    private int begun;
    private int asked;
    private boolean saving;
    private boolean complete;
    // A script must not take a step that has only saved itself for one that is done.
    private boolean refusesSteps;
    private boolean over;

    /** {@code restarts} is how many attempts have run before. {@code earlier} is what this one has running since before this agent started. */
    public HeldSlots(
            Scheduler scheduler,
            AllocationRunner attempt,
            JobRequest request,
            int restarts,
            @Nullable KeptWork earlier,
            Runnable onWorkEnding) {
        this.onWorkEnding = onWorkEnding;
        this.scheduler = scheduler;
        this.attempt = attempt;
        this.request = request;
        this.restarts = restarts;
        placer = new StepPlacer(attempt.layout().hosts(), request.spec().size().slotsPerRank());
        if (earlier == null) return;
        earlierMain = earlier.main();
        earlierSteps.addAll(earlier.steps());
        earlierSteps.forEach(
                step -> placer.occupy(step.attempt(), step.plan().layout().hosts()));
        begun = Math.max(earlier.commands().begun(), earlier.main().number() + 1);
        asked = earlier.commands().asked();
    }

    AllocationRunner allocation() {
        return attempt;
    }

    KeptRecords kept() {
        return attempt.kept();
    }

    /** Writes down what the user of these slots must know to go on under another agent. */
    public void keep(Record value) {
        if (attempt.outlivesAgent()) kept().write(attempt.attempt(), value);
    }

    /** Whether the next program, task or script runs already, and is only attached to. */
    public synchronized boolean goesOn() {
        return earlierMain != null;
    }

    public List<Host> hosts() {
        return attempt.layout().hosts();
    }

    NodeInfo self() {
        return attempt.layout().self();
    }

    List<Host.Part> parts() {
        return Host.partsOf(hosts());
    }

    /** How many ranks {@code mpirun} starts on that node. */
    int roomOn(Host.Part part) {
        JobSpec spec = request.spec();
        return spec.size().exclusive() && !spec.size().statesRanks()
                ? part.slots() / spec.size().slotsPerRank()
                : part.ranks();
    }

    JobShape shape(@Nullable Path within) {
        List<Host.Part> parts = parts();
        Map<String, Integer> ranksOn = new LinkedHashMap<>();
        parts.forEach(part -> ranksOn.put(part.node().name(), part.ranks()));
        return new JobShape(
                ranksOn,
                request.spec().size().statesRanks(),
                parts.stream().mapToInt(this::roomOn).sum(),
                within);
    }

    public int restarts() {
        return restarts;
    }

    /** Runs the programs of {@code run} on all the slots. {@code work} has no limits, since the allocation keeps those. */
    public CompletableFuture<Outcome> runProgram(
            JobSource program,
            Work work,
            Caller caller,
            JobOutput output,
            Timeline timeline,
            List<ProcessSpec.Variable> variables) {
        return runMain(hosts(), program, () -> work, new InnerRun.Streams(caller, output, timeline), variables)
                .ended();
    }

    /** Runs one task of an array on all the slots. */
    public CompletableFuture<Outcome> runTask(JobSource task, JobOutput output, List<ProcessSpec.Variable> variables) {
        return runMain(hosts(), task, () -> task.submission().work(), streams(Caller.nobody(), output), variables)
                .ended();
    }

    /** The script takes no slot from its steps, as under Slurm. */
    InnerRun runScript(
            NodeInfo node, JobSource script, Work work, JobOutput output, List<ProcessSpec.Variable> variables) {
        Host here = new Host(node, node.equals(self()), 0, List.of(new Host.Part(node, 1, 1)), 0);
        return runMain(List.of(here), script, () -> work, streams(Caller.nobody(), output), variables);
    }

    private InnerRun.Streams streams(Caller caller, JobOutput output) {
        return new InnerRun.Streams(caller, output, new Timeline(scheduler));
    }

    /** {@code work} is not asked for what {@link #goesOn}. */
    private synchronized InnerRun runMain(
            List<Host> hosts,
            JobSource source,
            Supplier<Work> work,
            InnerRun.Streams streams,
            List<ProcessSpec.Variable> variables) {
        KeptStep earlier = earlierMain;
        earlierMain = null;
        complete = false;
        InnerRun.Terms terms = earlier != null
                ? InnerRun.Terms.of(source, earlier)
                : new InnerRun.Terms(source, work.get(), null, null);
        InnerRun run = new InnerRun(scheduler, this, terms, streams, variables);
        if (earlier == null && asked > 0) {
            asked = 0;
            keepCommands();
        }
        int number = earlier != null ? earlier.number() : begun++;
        if (admit(run)) run.start(attemptOf(number), number, hosts);
        return run;
    }

    /** The number of the script's next step in the names of output files. */
    synchronized int nextCommand() {
        return asked++;
    }

    /** Fails if the step is larger than the allocation. It waits while other steps have the slots that it needs. */
    synchronized InnerRun runStep(
            Submission submission, int command, Caller caller, JobOutput output, List<ProcessSpec.Variable> variables) {
        JobRequest wanted = submission.request();
        placer.check(wanted);
        InnerRun.Terms terms = new InnerRun.Terms(
                new JobSource(submission),
                submission.work(),
                new KeptStep.Command(wanted.spec(), wanted.root(), command),
                null);
        InnerRun step = new InnerRun(scheduler, this, terms, streams(caller, output), variables);
        if (admit(step) && !tryToStart(step)) {
            waiting.add(step);
            output.inform("the step waits for other steps, which have the slots that it needs");
        }
        return step;
    }

    /** One of the steps that an earlier agent has left running, which is given only once. */
    synchronized Optional<KeptStep> claim(Predicate<Attempt> which) {
        Optional<KeptStep> found =
                earlierSteps.stream().filter(step -> which.test(step.attempt())).findFirst();
        found.ifPresent(earlierSteps::remove);
        return found;
    }

    synchronized InnerRun attach(KeptStep earlier, JobSource source, Caller caller, JobOutput output) {
        InnerRun step =
                new InnerRun(scheduler, this, InnerRun.Terms.of(source, earlier), streams(caller, output), List.of());
        placed.put(step, earlier.attempt());
        if (admit(step))
            step.start(
                    earlier.attempt(), earlier.number(), earlier.plan().layout().hosts());
        return step;
    }

    private boolean admit(InnerRun step) {
        boolean admits = !over && !refusesSteps;
        if (admits) steps.add(step);
        else step.stop(over ? ENDED : Outcome.cancelled("its job is about to move"));
        return admits;
    }

    private boolean tryToStart(InnerRun step) {
        Attempt id = attemptOf(begun);
        Optional<List<Host>> hosts = placer.take(id, step.submission());
        if (hosts.isEmpty()) return false;
        int number = begun++;
        placed.put(step, id);
        keepCommands();
        step.start(id, number, hosts.get());
        return true;
    }

    private void keepCommands() {
        if (!over) keep(new KeptCommands(begun, asked, placer.running()));
    }

    private Attempt attemptOf(int step) {
        return new Attempt(
                new JobId(attempt.attempt().job() + "-" + step),
                attempt.attempt().number());
    }

    synchronized void forget(InnerRun step) {
        steps.remove(step);
        waiting.remove(step);
        Attempt had = placed.remove(step);
        if (had != null) giveBack(had);
        for (Iterator<InnerRun> next = waiting.iterator(); !over && next.hasNext() && placer.hasFreeSlots(); ) {
            if (tryToStart(next.next())) next.remove();
        }
    }

    /** The allocation must know before the script does, or that could end as if all were well. */
    synchronized void lost(AttemptEvent.NodeLost loss) {
        over = true;
        attempt.post(loss);
    }

    /** The worker that runs the script can no longer be heard by one of its commands. */
    synchronized void lostCommandOn(NodeId node) {
        if (!over) lost(new AttemptEvent.NodeLost(node, "an agent restarted while the script there waited for a step"));
    }

    /** Something that an earlier agent left running here cannot be attached to. */
    synchronized void lostInRestart(String what) {
        if (!over) lost(new AttemptEvent.NodeLost(self().id(), "its agent restarted, and " + what));
    }

    /** The script does not go on under another agent until the result is run. */
    synchronized Runnable needsAgent() {
        Attempt stepless = attemptOf(begun++);
        placer.occupy(stepless, List.of());
        keepCommands();
        return () -> giveBack(stepless);
    }

    private synchronized void giveBack(Attempt step) {
        placer.giveBack(step);
        keepCommands();
    }

    /** There is something here that can take a signal. */
    void begun() {
        tell(new StepEvent.Begun());
    }

    /** A step's processes have been killed. If no step can follow, the slots and the results need not wait for its output to be read. */
    void stepKilled() {
        if (request.hasOneStep()) tell(new StepEvent.LastStepEnds());
    }

    boolean hasOneStep() {
        return request.hasOneStep();
    }

    private void tell(StepEvent event) {
        attempt.post(new AttemptEvent.InStep(self().id(), event));
    }

    /** The program or the script is about to be ended, or has ended. Unless it is a task, so has the job's work. */
    void mainEnding() {
        if (!request.spec().start().isArray()) onWorkEnding.run();
    }

    /** Whether the attempt is ending, so that what a step ended with says nothing of the step. */
    public synchronized boolean isOver() {
        return over;
    }

    public synchronized boolean isIdle() {
        return steps.isEmpty();
    }

    public void finish(Outcome outcome) {
        tell(new StepEvent.Finished(outcome));
    }

    @Override
    public void signal(int number) {
        signal(number, false);
    }

    /** Sends the job's {@code --checkpoint-signal}. */
    public void warnOfTime() {
        CheckpointSignal warning = Objects.requireNonNull(request.spec().times().warning());
        boolean toScript = warning.toScript() && request.script() != null;
        synchronized (this) {
            saving = request.spec().times().savesAndMoves();
            refusesSteps = saving && !toScript;
        }
        signal(warning.number(), toScript);
    }

    /** Whether what runs here has been told to save itself, so that its end is not the end of its work. */
    public synchronized boolean isSaving() {
        return saving;
    }

    /** The program, script or task that runs here has said that its work is complete. An array has more, and still moves. */
    synchronized void complete() {
        complete = true;
        if (!request.spec().start().isArray()) attempt.post(new AttemptEvent.WorkComplete());
    }

    /** Whether the latest script or task has said so. */
    public synchronized boolean isComplete() {
        return complete;
    }

    /** A step is only a part of its job's work. */
    boolean isWholeWork(InnerRun run) {
        return run.isScript() || request.role() == JobRequest.Role.PROGRAMS;
    }

    /** Ends the task that runs here, and keeps the slots. */
    public synchronized void stopTask(Outcome outcome) {
        steps.stream().filter(InnerRun::isMain).forEach(task -> task.stop(outcome));
    }

    public synchronized void signal(int number, boolean toScript) {
        steps.stream().filter(step -> step.isScript() == toScript).forEach(step -> step.signal(number));
    }

    /** Completes when the slots are taken away. */
    CompletableFuture<Outcome> ending() {
        return ending;
    }

    String describe() {
        return Text.count(hosts().stream().mapToInt(Host::slots).sum(), "slot") + " on "
                + attempt.layout().describe();
    }

    @Override
    public synchronized CompletableFuture<?> end(Duration grace) {
        if (!over && !request.spec().start().isArray()) lastStep = attempt.stepToExplain();
        over = true;
        scheduler.run(() -> ending.complete(ENDED));
        List<InnerRun> running = List.copyOf(steps);
        var unused = InnerRun.stopAll(running, ENDED, grace).thenRun(() -> tell(new StepReport.Drained()));
        return CompletableFuture.allOf(running.stream().map(InnerRun::letGo).toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public Outcome conclude(Outcome outcome) {
        return lastStep.map(step -> step.explainTimeLimit(outcome)).orElse(outcome);
    }
}
