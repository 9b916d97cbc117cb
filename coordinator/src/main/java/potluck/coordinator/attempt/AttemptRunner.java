package potluck.coordinator.attempt;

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
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.plan.Layout;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.StepReport;
import potluck.core.reservation.Attempt;
import potluck.node.jobnet.JobNetwork;
import potluck.platform.Causes;
import potluck.platform.Resources;
import potluck.platform.time.Scheduler;
import potluck.share.results.ResultMerger;
import potluck.share.serving.ServedFiles;

/** Does what a {@link potluck.core.allocation.Lifecycle} decides about the workers and the results of one attempt. No public method waits for a peer. */
public abstract sealed class AttemptRunner permits AllocationRunner, StepAttempt {
    private static final Logger LOG = LoggerFactory.getLogger(AttemptRunner.class);

    final Scheduler scheduler;
    final JobContext job;
    private final Attempt attempt;

    final Resources resources = new Resources();
    private volatile Preparer.@Nullable Prepared prepared;

    AttemptRunner(Scheduler scheduler, JobContext job, Attempt attempt) {
        this.scheduler = scheduler;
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
    Optional<StagedWorkers> ownWorkers() {
        return Optional.of(prepared()).filter(Preparer.Prepared::ownsWorkers).map(Preparer.Prepared::staged);
    }

    public Layout layout() {
        return prepared().layout();
    }

    /** From now on, no other agent can go on with it. */
    void ending() {

        job.kept().forget(attempt);
    }

    public Path hostfile() {
        return prepared().staged().workspace().hostfile();
    }

    /** How that worker gets the files, as {@code jobs} says it. */
    public String filesOn(NodeId worker) {
        return prepared().staged().progress().filesOn(worker);
    }

    public void warnOfWhatStaysBehind() {
        if (layout().workers().isEmpty() || prepared().wasTakenUp()) return;
        for (String path : prepared().bundles().stayBehind(job.submission()))
            job.output()
                    .warnOnce(
                            "warning: " + path + " does not travel to other nodes; if ranks there need it, add --input "
                                    + Text.shellWord(path));
    }

    void finishStaging() {
        ownWorkers().ifPresent(staged -> staged.progress().finish());
    }

    /** Workers that another owns have no results for this step. */
    void fromStep(AttemptEvent event) {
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

    void disconnect(NodeId worker) {
        ownWorkers().ifPresent(staged -> staged.disconnect(worker));
    }

    void deliver() {
        ownWorkers().flatMap(StagedWorkers::missedFile).ifPresent(job.output()::warnOnce);
        finishResults(ResultMerger::finish, ServedFiles::finish);
    }

    void setAside() {
        Layout layout = layout();
        if (job.spec().files().isLive())
            job.output()
                    .warnOnce(
                            "the ranks worked in the current directory itself, so the retry will find the files that they wrote");
        else if (layout.runsAsUser(layout.hosts().get(0)) && !job.spec().files().isSharedDirectory())
            job.output()
                    .warnOnce(
                            "warning: the ranks on this machine worked in the current directory itself, so the retry will find any files that they wrote");
        finishResults(
                ResultMerger::setAside,
                prepared().connected().files().startsAfresh() ? ServedFiles::restore : ServedFiles::finish);
    }

    /** The files that this attempt must finish with. A step leaves that to its allocation. */
    abstract Optional<ServedFiles> served();

    private void finishResults(
            Function<ResultMerger, List<String>> finish, Function<ServedFiles, List<String>> finishServed) {
        try {
            served().ifPresent(files -> {
                finishServed.apply(files).forEach(job.output()::warn);
                files.shortfall().ifPresent(failure -> post(new AttemptEvent.Undelivered(failure)));
            });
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
