package potluck.coordinator.attempt;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.kept.KeptStep;
import potluck.coordinator.output.OutputMarks;
import potluck.coordinator.plan.JobBundles;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Layout;
import potluck.coordinator.plan.StepPlan;
import potluck.coordinator.plan.StepPlanner;
import potluck.coordinator.watch.Watches;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.StepReport;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.node.jobnet.JobNetwork;
import potluck.node.jobnet.OverlayEnd;
import potluck.platform.Causes;
import potluck.platform.Resources;
import potluck.platform.time.Scheduler;
import potluck.protocol.process.ProcessSpec;
import potluck.share.content.Moment;
import potluck.share.results.ResultMerger;

/** Does what a {@link potluck.core.allocation.Lifecycle} decides about one launch: a step, or with {@link AllocationRunner} a whole job. No public method waits for a peer. */
public sealed class AttemptRunner permits AllocationRunner {
    private static final Logger LOG = LoggerFactory.getLogger(AttemptRunner.class);

    /** {@code kept} if its processes outlive their agents. */
    private record Launched(StepPlan plan, StepRunner runner, boolean kept) {}

    private final Scheduler scheduler;
    private final OwnSites local;
    private final Watches watches;
    private final JobContext job;
    private final Attempt attempt;
    // Among the steps of its allocation.
    private final int number;
    final Resources resources = new Resources();
    private volatile Preparer.@Nullable Prepared prepared;
    // What an earlier agent has launched, which this one only attaches to.
    private final @Nullable KeptStep earlier;
    final Moment editsFrom = Moment.now();
    // Only the queue of its lifecycle touches these.
    private @Nullable Launched launched;
    private boolean isEnding;

    AttemptRunner(
            Scheduler scheduler,
            OwnSites local,
            Watches watches,
            JobContext job,
            Attempt attempt,
            int number,
            @Nullable KeptStep earlier) {
        this.earlier = earlier;
        this.number = number;
        this.watches = watches;
        this.scheduler = scheduler;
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

    void prepareBy(Scheduler.Task preparation) {
        scheduler.run(() -> {
            try {
                preparation.run();
            } catch (IOException | RuntimeException e) {
                broken("cannot prepare the job", e);
            }
        });
    }

    public KeptRecords kept() {
        return job.kept();
    }

    void use(Preparer.Prepared ready) {
        prepared = ready;
        post(new AttemptEvent.Ordered());
        resources.add(ready.staged().watch(ready.layout().workers(), this::post));
    }

    Preparer.Prepared prepared() {
        return Objects.requireNonNull(prepared, "the attempt is not prepared");
    }

    /** Unless the workers are those of another, which outlast it. */
    private Optional<StagedWorkers> ownWorkers() {
        return Optional.of(prepared()).filter(Preparer.Prepared::ownsWorkers).map(Preparer.Prepared::staged);
    }

    public Layout layout() {
        return prepared().layout();
    }

    /** Writes down what a later agent must know of a step whose ranks have all started. Input that is on its way would be lost, so this waits for its end. */
    public void keepStep(Work work, KeptStep.@Nullable Command command, Consumer<Scheduler.Task> queue) {
        Launched step = launched;
        if (step == null || !step.kept() || earlier != null || !job.kept().isKeeping()) return;
        Attempt slotsOf = prepared().connected().attempt();
        KeptStep record = new KeptStep(
                attempt,
                slotsOf,
                number,
                step.plan(),
                work,
                scheduler.millis(),
                editsFrom.wallNanos(),
                attempt.equals(slotsOf)
                        ? null
                        : ownWorkers().map(StagedWorkers::asKept).orElse(null),
                command);
        Runnable write = () -> {
            if (!isEnding) job.kept().write(attempt, record);
        };
        if (!job.caller().isThere()) write.run();
        else {
            var unused = step.runner().inputEnded().thenRun(() -> queue.accept(write::run));
        }
    }

    /** From now on, no other agent can go on with it. */
    void ending() {
        isEnding = true;
        job.kept().forget(attempt);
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
        if (layout().remoteHosts().isEmpty() || prepared().bundles().equals(JobBundles.NONE)) return;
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
        KeptStep running = earlier;
        boolean kept = running != null || isKept();
        OutputMarks.Count marks = kept ? resources.add(job.output().countFrames(attempt)) : null;
        if (!kept) job.output().markAsUnkept();
        ToLongFunction<NodeId> framesHad = node -> running != null && marks != null ? marks.framesFrom(node) : -1;
        OwnSites.OwnSite site =
                ownSite(kept, framesHad.applyAsLong(layout().self().id()));
        StepPlan plan = running != null
                ? running.plan()
                : new StepPlanner(job.submission(), layout(), prepared().bundles(), staged.workspace(), variables)
                        .plan(
                                site::directory,
                                prepared().ownsWorkers() ? staged.workspace().hostfile() : null);
        StepRunner step = resources.add(new StepRunner(
                scheduler,
                watches,
                job,
                plan,
                site,
                host -> staged.on(host)
                        .step(
                                number,
                                host.ranks(),
                                framesHad.applyAsLong(host.runner().id())),
                marks,
                this::fromStep));
        launched = new Launched(plan, step, kept);
        resources.add(staged.route(number, step));
        step.launch();
        return step;
    }

    /** Workers keep either all the steps that use their files, or none. */
    private boolean isKept() {
        return layout().remoteHosts().isEmpty()
                ? prepared()
                                .connected()
                                .survival()
                                .keepsProcesses(job.spec(), layout(), prepared().bundles())
                        && !prepared().connected().layout().overlay()
                : prepared().staged().areKept();
    }

    private OwnSites.OwnSite ownSite(boolean kept, long framesHad) {
        Connected connected = prepared().connected();
        NodeId self = layout().self().id();
        // A script may need the Internet, and has no ranks to reach.
        OverlayEnd overlay = job.source().request().role() == JobRequest.Role.SCRIPT_HERE ? null : connected.overlay();
        return local.siteFor(
                connected.attempt(),
                number,
                layout().hosts().get(0).parts().stream()
                        .allMatch(part -> part.node().id().equals(self)),
                overlay == null ? null : overlay.location(),
                connected.survival().terms(kept),
                framesHad);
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
        ending();
        if (doubtNetwork) prepared().connected().network().doubt();
        resources.close();
    }
}
