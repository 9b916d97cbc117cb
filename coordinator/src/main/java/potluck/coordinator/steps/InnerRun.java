package potluck.coordinator.steps;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.attempt.JobContext;
import potluck.coordinator.attempt.LifecycleRunner;
import potluck.coordinator.attempt.Running;
import potluck.coordinator.attempt.StepAttempt;
import potluck.coordinator.kept.KeptStep;
import potluck.coordinator.output.Attached;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.Timeline;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.Submission;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.InnerStep;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;

/** One program, task, script or step of a script on held slots, from its wait for them to its outcome. No method blocks. */
public final class InnerRun implements Attached {
    /**
     * What is to run.
     *
     * @param command null unless a script has asked for it
     * @param earlier null unless it runs already, since before this agent started
     */
    record Terms(
            JobSource source,
            Work work,
            KeptStep.@Nullable Command command,
            @Nullable KeptStep earlier) {
        static Terms of(JobSource source, KeptStep earlier) {
            return new Terms(source, earlier.work(), earlier.command(), earlier);
        }
    }

    /** Where its input comes from, and where its output and its times go. */
    record Streams(Caller caller, JobOutput output, Timeline timeline) {}

    private final HeldSlots slots;
    private final Terms terms;
    private final JobContext context;
    private final List<ProcessSpec.Variable> variables;
    private final LifecycleRunner<StepAttempt> runner;
    private final CompletableFuture<Outcome> ended = new CompletableFuture<>();
    private final CompletableFuture<Duration> ending = new CompletableFuture<>();
    private final CompletableFuture<Boolean> letGo = new CompletableFuture<>();
    // Such a worker hangs up next, which does not mean that its node has gone.
    private final Set<NodeId> failed = ConcurrentHashMap.newKeySet();
    private volatile List<Host> hosts = List.of();
    private volatile int number;

    InnerRun(Scheduler scheduler, HeldSlots slots, Terms terms, Streams streams, List<ProcessSpec.Variable> variables) {
        this.slots = slots;
        this.terms = terms;
        this.variables = variables;
        context = new JobContext(
                terms.source(), streams.caller(), streams.output(), streams.timeline(), slots.kept(), this::post);
        KeptStep earlier = terms.earlier();
        long runningMillis = earlier == null ? -1 : Math.max(0, scheduler.millis() - earlier.launchedAtMillis());
        runner = new LifecycleRunner<>(scheduler, new InnerStep(terms.work(), runningMillis), context, new Effects());
    }

    /** They get {@code grace} between SIGTERM and SIGKILL. A script and its steps get at least the usual time, for its traps. */
    static CompletableFuture<?> stopAll(Collection<InnerRun> steps, Outcome outcome, Duration grace) {
        for (InnerRun step : steps) {
            long least = step.isScript() || !step.isMain() ? Work.GRACE_MILLIS : 0;
            step.runner.post(new AllocationEvent.Stop(outcome, Math.max(least, grace.toMillis())));
        }
        return CompletableFuture.allOf(steps.stream().map(InnerRun::ended).toArray(CompletableFuture<?>[]::new));
    }

    Submission submission() {
        return context.submission();
    }

    private JobRequest request() {
        return terms.source().request();
    }

    boolean isScript() {
        return request().role() != JobRequest.Role.PROGRAMS;
    }

    /** False if a script has started it. */
    boolean isMain() {
        return terms.command() == null;
    }

    void start(Attempt attempt, int place, List<Host> placed) {
        number = place;
        hosts = placed;
        runner.post(new AllocationEvent.Reserved(
                attempt, Host.rankMap(slots.self(), placed, request().spec().isSandboxed()), 0));
    }

    private void post(AllocationEvent event) {
        AttemptEvent said = event instanceof AllocationEvent.During during ? during.event() : null;
        if (said instanceof AttemptEvent.WorkerFailed failure) failed.add(failure.worker());
        // Not on this thread, which may hold a lock that the allocation's steps need.
        if (said instanceof AttemptEvent.NodeLost loss && !failed.contains(loss.node()))
            runner.enqueue(() -> slots.lost(loss));
        if (said instanceof AttemptEvent.WorkComplete) runner.enqueue(this::onComplete);
        if (event instanceof AllocationEvent.InputSpent && isMain())
            slots.allocation().inputSpent();
        runner.post(event);
    }

    private void onComplete() {
        if (slots.isWholeWork(this)) slots.complete();
        else if (slots.isSaving())
            context.output()
                    .warnOnce(
                            "warning: this step has finished, but the job runs again unless its script says so too, with: touch $POTLUCK_FINISHED");
    }

    @Override
    public void stop(Outcome outcome) {
        runner.post(new AllocationEvent.Stop(outcome));
    }

    @Override
    public void signal(int number) {
        runner.post(new AllocationEvent.Signal(number));
    }

    /** Completes when its ranks are done or are being ended, with the time that its processes have left. */
    CompletableFuture<Duration> ending() {
        return ending;
    }

    /** Completes when the allocation's workers may be asked for their results. */
    CompletableFuture<?> letGo() {
        return letGo;
    }

    public CompletableFuture<Outcome> ended() {
        return ended;
    }

    private final class Effects implements LifecycleRunner.Owner<StepAttempt> {
        private boolean hasLaunched;

        @Override
        public StepAttempt prepare(Attempt attempt) {
            return slots.allocation().beginStep(context, attempt, number, hosts, terms.earlier());
        }

        @Override
        public void allStarted(StepAttempt attempt) {
            attempt.keepStep(terms.work(), terms.command(), runner::enqueue);
            if (isMain()) slots.begun();
        }

        @Override
        public void prepared(StepAttempt attempt) {
            if (slots.hasOneStep()) return;
            attempt.warnOfWhatStaysBehind();
            if (!isScript())
                context.output()
                        .detail("running "
                                + Text.count(attempt.layout().launch().ranks(), "rank") + " on "
                                + attempt.layout().describe());
        }

        @Override
        public Running launch(StepAttempt attempt) throws IOException {
            hasLaunched = true;
            JobRequest request = request();
            if (!request.spec().launch().isSlurmStep()) return attempt.launch(variables);
            return attempt.launch(Stream.concat(
                            variables.stream(),
                            JobVariables.ofStep(
                                    request.spec(),
                                    Objects.requireNonNull(terms.command()).number(),
                                    hosts)
                                    .list()
                                    .stream())
                    .toList());
        }

        @Override
        public void timeIsShort() {
            if (isScript()) slots.warnOfTime();
            else
                signal(Objects.requireNonNull(request().spec().times().warning())
                        .number());
        }

        @Override
        public void ending(Duration grace) {
            if (isMain()) slots.mainEnding();
            ending.complete(grace);
        }

        @Override
        public void doomed(Outcome outcome) {
            if (slots.hasOneStep()) slots.allocation().post(new AttemptEvent.StepDoomed(outcome));
        }

        @Override
        public void collecting(StepAttempt attempt) {
            if (attempt.ownsWorkers()) return;
            letGo.complete(true);
            if (Duration.ZERO.equals(ending.getNow(null))) slots.stepKilled();
        }

        @Override
        public void ended(Outcome outcome) {
            if (terms.earlier() != null && !hasLaunched) slots.lostInRestart("it could not go on with a step");
            slots.forget(InnerRun.this);
            letGo.complete(true);
            if (!isScript() && !slots.hasOneStep()) context.output().detail("time: " + context.timeline());
            if (!isScript()) context.output().sync();
            ended.complete(context.output().orLoss(outcome));
        }
    }
}
