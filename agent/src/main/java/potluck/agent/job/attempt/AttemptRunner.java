package potluck.agent.job.attempt;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.plan.Layout;
import potluck.agent.job.plan.ProgramNeeds;
import potluck.agent.job.plan.StepPlan;
import potluck.agent.job.plan.StepPlanner;
import potluck.agent.job.watch.Watches;
import potluck.agent.job.workspace.Workspaces;
import potluck.agent.jobnet.JobNetwork;
import potluck.agent.jobnet.OverlayEnd;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.StepReport;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.platform.Causes;
import potluck.platform.Resources;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;
import potluck.share.content.Moment;
import potluck.share.results.ResultMerger;

/** Does what a {@link potluck.core.allocation.Lifecycle} decides about one attempt. No public method waits for a peer. */
public final class AttemptRunner {
    private static final Logger LOG = LoggerFactory.getLogger(AttemptRunner.class);

    private final Scheduler scheduler;
    private final Preparer preparer;
    private final OwnSites local;
    private final Watches watches;
    private final JobContext job;
    private final Attempt attempt;
    private final Resources resources = new Resources();
    private volatile Preparer.@Nullable Prepared prepared;
    private volatile @Nullable StepFiles stepFiles;
    // Once it is launched, or from the start if an earlier agent has launched it.
    private volatile @Nullable StepPlan plan;

    AttemptRunner(
            Scheduler scheduler, Preparer preparer, OwnSites local, Watches watches, JobContext job, Attempt attempt) {
        this.watches = watches;
        this.scheduler = scheduler;
        this.preparer = preparer;
        this.local = local;
        this.job = job;
        this.attempt = attempt;
    }

    public Attempt attempt() {
        return attempt;
    }

    public void post(AttemptEvent event) {
        job.events().accept(new AllocationEvent.During(attempt, event));
    }

    private void broken(String problem, Exception error) {
        if (Causes.isBug(error)) LOG.error("job {} failed", attempt, error);
        post(new AttemptEvent.Broken(Causes.asFailure(problem, error)));
    }

    private void prepareBy(Scheduler.Task preparation) {
        scheduler.run(() -> {
            try {
                preparation.run();
            } catch (IOException | RuntimeException e) {
                broken("cannot prepare the job", e);
            }
        });
    }

    void prepare(List<Host> hosts, Workspaces.Destination results, long patienceMillis, @Nullable RunningStep running) {
        if (running != null) {
            resources.add(() -> local.discard(attempt));
            plan = running.plan();
            prepareBy(() -> use(preparer.resume(job, attempt, running, results, patienceMillis, resources)));
            return;
        }
        prepareBy(() -> preparer.prepare(job, attempt, hosts, results, patienceMillis, resources, this::post)
                .ifPresent(ready -> {
                    stepFiles = resources.add(new StepFiles(preparer, job, ready.connected(), ready.staged(), results));
                    use(ready);
                }));
    }

    /** A step on some of this attempt's slots. Returns at once; what comes of it goes to {@code step} as events. */
    public AttemptRunner beginStep(JobContext step, Attempt id, List<Host> hosts) {
        StepFiles files = Objects.requireNonNull(stepFiles);
        AttemptRunner runner = new AttemptRunner(scheduler, preparer, local, watches, step, id);
        runner.prepareBy(() -> files.prepare(step, id, hosts, runner.resources, runner::use));
        return runner;
    }

    private void use(Preparer.Prepared ready) {
        prepared = ready;
        post(new AttemptEvent.Ordered());
        resources.add(ready.staged().watch(ready.layout().workers(), this::post));
    }

    private Preparer.Prepared prepared() {
        return Objects.requireNonNull(prepared, "the attempt is not prepared");
    }

    /** Unless the workers are those of another, which outlast it. */
    private Optional<StagedWorkers> ownWorkers() {
        return Optional.of(prepared()).filter(Preparer.Prepared::ownsWorkers).map(Preparer.Prepared::staged);
    }

    public Layout layout() {
        return prepared().layout();
    }

    /** Empty unless its ranks outlive their agents, and this agent has launched them. */
    public Optional<RunningStep> asKept(Work work, ProgramNeeds needs, long nowMillis, Moment editsFrom) {
        Survival survival = prepared().connected().survival();
        if (!survival.isKept() || survival.resumes()) return Optional.empty();
        return Optional.of(new RunningStep(
                Objects.requireNonNull(plan),
                prepared().staged().asStaged(),
                work,
                needs,
                layout().self().machine().kernel(),
                nowMillis,
                editsFrom.wallNanos()));
    }

    /** That of any running step of its job. */
    public Optional<Failure> deadlock() {
        return watches.deadlockIn(job.source().request().id());
    }

    public Path hostfile() {
        return prepared().staged().workspace().hostfile();
    }

    /** How that worker gets the files, as {@code jobs} says it. */
    public String filesOn(NodeId worker) {
        return prepared().staged().progress().filesOn(worker);
    }

    public void warnOfWhatStaysBehind() {
        if (layout().remoteHosts().isEmpty() || plan != null) return;
        for (String path : prepared().bundles().stayBehind(job.submission()))
            job.output()
                    .warnOnce(
                            "warning: " + path + " does not travel to other nodes; if ranks there need it, add --input "
                                    + Text.shellWord(path));
    }

    void finishStaging() {
        ownWorkers().ifPresent(staged -> staged.progress().finish());
    }

    /** Starts the ranks. {@code variables} are theirs, and come after all others. */
    public Running launch(List<ProcessSpec.Variable> variables) throws IOException {
        job.output()
                .openFiles(
                        layout()::writerOf,
                        failure -> job.events().accept(new AllocationEvent.Stop(Outcome.failed(failure))));
        StagedWorkers staged = prepared().staged();
        OwnSites.OwnSite site = ownSite();
        StepPlan decided = plan != null
                ? plan
                : new StepPlanner(job.submission(), layout(), prepared().bundles(), staged.workspace(), variables)
                        .plan(
                                site::directory,
                                prepared().ownsWorkers() ? staged.workspace().hostfile() : null);
        plan = decided;
        int number = staged.nextStepNumber();
        StepRunner step = resources.add(new StepRunner(
                scheduler,
                watches,
                job,
                decided,
                site,
                host -> staged.on(host).step(number, host.ranks()),
                prepared().connected().survival().marks(),
                this::fromStep));
        resources.add(staged.route(number, step));
        step.launch();
        return step;
    }

    private OwnSites.OwnSite ownSite() {
        Connected connected = prepared().connected();
        NodeId self = layout().self().id();
        // A script may need the Internet, and has no ranks to reach.
        OverlayEnd overlay = job.source().request().role() == JobRequest.Role.SCRIPT_HERE ? null : connected.overlay();
        return local.siteFor(
                connected.attempt(),
                layout().hosts().get(0).parts().stream()
                        .allMatch(part -> part.node().id().equals(self)),
                overlay == null ? null : overlay.location(),
                connected.survival().termsFor(self));
    }

    /** Workers that another owns have no results for this step. */
    private void fromStep(AttemptEvent event) {
        post(event);
        if (event instanceof AttemptEvent.InStep report
                && report.event() instanceof StepReport.Drained
                && ownWorkers().isEmpty()) post(new AttemptEvent.WorkerDone(report.node()));
    }

    /** The answer to the end of a step whose launch failed. */
    void nothingRan() {
        Stream.concat(Stream.of(layout().self().id()), layout().workers().stream())
                .forEach(node -> fromStep(new AttemptEvent.InStep(node, new StepReport.Drained())));
    }

    /** The network was trusted from an earlier test, and a firewall may have closed since. */
    void retestNetwork() {
        JobNetwork network = prepared().connected().network();
        scheduler.run(() -> network.retest().ifPresent(failure -> post(new AttemptEvent.PathClosed(failure))));
    }

    void collect() {
        ownWorkers().ifPresent(StagedWorkers::collect);
    }

    /** An allocation hears of this too, since its later steps must not count on that worker. */
    void disconnect(NodeId worker) {
        ownWorkers().ifPresent(staged -> staged.disconnect(worker));
        if (!attempt.equals(prepared().connected().attempt()))
            post(new AttemptEvent.NodeLost(worker, "it stopped answering during a step"));
    }

    void deliver() {
        ownWorkers().flatMap(StagedWorkers::missedFile).ifPresent(job.output()::warnOnce);
        finishResults(ResultMerger::finish);
    }

    void setAside() {
        Layout layout = layout();
        if (job.spec().files().isLive())
            job.output()
                    .warnOnce(
                            "the ranks worked in the current directory itself, so the retry will find the files that they wrote");
        else if (layout.hosts().get(0).local() && !job.spec().files().isSharedDirectory())
            job.output()
                    .warnOnce(
                            "warning: the ranks on this machine worked in the current directory itself, so the retry will find any files that they wrote");
        finishResults(ResultMerger::setAside);
    }

    private void finishResults(Function<ResultMerger, List<String>> finish) {
        try {
            ownWorkers().map(staged -> staged.workspace().results()).ifPresent(results -> {
                finish.apply(results).forEach(job.output()::warn);
                results.shortfall().ifPresent(failure -> post(new AttemptEvent.Undelivered(failure)));
            });
        } catch (RuntimeException e) {
            broken("cannot deliver the job's results", e);
        }
        post(new AttemptEvent.Delivered());
    }

    void close(boolean doubtNetwork) {
        if (doubtNetwork) prepared().connected().network().doubt();
        resources.close();
    }
}
