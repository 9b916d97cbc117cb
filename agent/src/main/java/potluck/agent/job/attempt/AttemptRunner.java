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
import potluck.agent.job.output.OutputMarks;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.Layout;
import potluck.agent.job.watch.Watches;
import potluck.agent.job.workspace.Workspaces;
import potluck.agent.jobnet.JobNetwork;
import potluck.agent.mpi.Launch;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.StepEvent;
import potluck.core.reservation.Attempt;
import potluck.platform.Causes;
import potluck.platform.Resources;
import potluck.platform.host.Nic;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;
import potluck.share.content.Moment;
import potluck.share.results.ResultMerger;

/** Does what a {@link potluck.core.allocation.Lifecycle} decides about one attempt. No public method waits for a peer. */
public final class AttemptRunner {
    private static final Logger LOG = LoggerFactory.getLogger(AttemptRunner.class);

    private final Scheduler scheduler;
    private final Preparer preparer;
    private final LocalLauncher local;
    private final Watches watches;
    private final JobContext job;
    private final Attempt attempt;
    private final Resources resources = new Resources();
    private volatile Preparer.@Nullable Prepared prepared;
    private volatile @Nullable StepFiles stepFiles;

    AttemptRunner(
            Scheduler scheduler,
            Preparer preparer,
            LocalLauncher local,
            Watches watches,
            JobContext job,
            Attempt attempt) {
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

    void prepare(List<Host> hosts, Workspaces.Destination results, long patienceMillis, @Nullable KeptLaunch running) {
        if (running != null) resources.add(() -> local.discard(attempt));
        prepareBy(() -> preparer.prepare(job, attempt, hosts, results, patienceMillis, running, resources, this::post)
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

    /** Empty unless its ranks outlive their agents. */
    public Optional<KeptLaunch> asKept(long nowMillis, Moment editsFrom) {
        Layout layout = layout();
        List<Nic> interfaces = Stream.concat(
                        Stream.of(layout.launch().origin()),
                        layout.remoteHosts().stream().map(layout::siteOf))
                .map(Launch.Site::nic)
                .toList();
        boolean hasProcessesHere =
                job.submission().launcher().isPresent() || layout.hosts().get(0).local();
        return Optional.of(new KeptLaunch(
                        layout.hosts(),
                        interfaces,
                        hasProcessesHere,
                        layout.self().machine().kernel(),
                        nowMillis,
                        editsFrom.wallNanos()))
                .filter(any -> prepared().connected().survival().isKept());
    }

    /** That of any running step of its job. */
    public Optional<Failure> deadlock() {
        return watches.deadlockIn(job.submission().request().id());
    }

    public Path hostfile() {
        return prepared().staged().workspace().hostfile();
    }

    /** How that worker gets the files, as {@code jobs} says it. */
    public String filesOn(NodeId worker) {
        return prepared().staged().progress().filesOn(worker);
    }

    public void warnOfWhatStaysBehind() {
        if (layout().remoteHosts().isEmpty()) return;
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
    public Running launch(List<ProcessSpec.Variable> variables) {
        job.output()
                .openFiles(
                        layout()::writerOf,
                        failure -> job.events().accept(new AllocationEvent.Stop(Outcome.failed(failure))));
        Optional.ofNullable(prepared().connected().survival().marks()).ifPresent(OutputMarks::save);
        StagedWorkers staged = prepared().staged();
        int number = staged.nextStepNumber();
        StepRunner step =
                resources.add(new StepRunner(scheduler, watches, job, number, prepared(), variables, this::fromStep));
        resources.add(staged.route(number, step));
        try {
            step.launch(local);
        } catch (IOException | RuntimeException e) {
            if (prepared().connected().survival().resumes())
                post(new AttemptEvent.NodeLost(layout().self().id(), "its agent restarted, and " + Causes.of(e)));
            else broken("cannot run the job", e);
        }
        return step;
    }

    /** Workers that another owns have no results for this step. */
    private void fromStep(AttemptEvent event) {
        post(event);
        if (event instanceof AttemptEvent.InStep report
                && report.event() instanceof StepEvent.Drained
                && ownWorkers().isEmpty()) post(new AttemptEvent.WorkerDone(report.node()));
    }

    /** The answer to the end of a step whose launch failed. */
    void nothingRan() {
        Stream.concat(Stream.of(layout().self().id()), layout().workers().stream())
                .forEach(node -> fromStep(new AttemptEvent.InStep(node, new StepEvent.Drained())));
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
        if (stepFiles == null) post(new AttemptEvent.NodeLost(worker, "it stopped answering during a step"));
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
