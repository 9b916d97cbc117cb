package potluck.coordinator;

import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.array.ArrayRun;
import potluck.coordinator.array.TaskRuns;
import potluck.coordinator.output.OutputNames;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.dialect.JobTerms;
import potluck.dialect.SlurmPool;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.platform.Causes;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.NodeSummary;

/** The pool as Slurm's commands see and steer it. */
public final class PoolForSlurm implements SlurmPool {
    /** What it asks and tells. {@code nodes} asks every node. */
    public record Parts(
            String name,
            Roster roster,
            PolicyStore policy,
            Supplier<List<NodeSummary>> nodes,
            Jobs jobs,
            JobRecords records,
            JobQueries queries,
            Cancellations cancellations) {}

    private final Parts parts;
    private final @Nullable JobId only;

    /** {@code only} is the job whose rank asks, or null for the user. */
    public PoolForSlurm(Parts parts, @Nullable JobId only) {
        this.parts = parts;
        this.only = only;
    }

    @Override
    public long wallMillis() {
        return parts.records().wallMillis();
    }

    @Override
    public String name() {
        return parts.name();
    }

    @Override
    public String ownNode() {
        return parts.roster().self().name();
    }

    @Override
    public Duration longestRun() {
        return Duration.ofMillis(parts.policy().current().limits().maxRunMillis());
    }

    @Override
    public List<NodeSummary> nodes() {
        return parts.nodes().get();
    }

    @Override
    public boolean knowsAllJobs() {
        return only == null;
    }

    @Override
    public List<JobSummary> ownJobs() {
        if (only != null)
            return parts.jobs().find(only).map(Job::summary).stream().toList();
        return parts.queries().ofThisNode();
    }

    @Override
    public List<JobSummary> othersJobs() {
        if (only != null) return List.of();
        return parts.queries()
                .ofThePool()
                .filter(job ->
                        parts.roster().isOther(job.node()) && !job.summary().hasEnded())
                .map(JobQueries.Found::summary)
                .toList();
    }

    @Override
    public Optional<JobTerms> terms(JobId job) {
        return parts.jobs()
                .find(job)
                .map(own -> JobTerms.of(own.request().spec()))
                .or(() -> parts.queries().elsewhere.terms(job))
                .or(() -> parts.records().terms(job));
    }

    private Optional<ArrayRun> array(JobId job) {
        return parts.jobs()
                .find(job)
                .flatMap(Job::run)
                .filter(ArrayRun.class::isInstance)
                .map(ArrayRun.class::cast);
    }

    @Override
    public Optional<OpenTasks> openTasks(JobId job) {
        return array(job).map(ArrayRun::openTasks);
    }

    @Override
    public List<TaskRun> endedTasks(JobId job) {
        return TaskRuns.read(parts.records().directory(job));
    }

    @Override
    public String expand(JobSummary job, int task, String pattern) {
        OutputNames names = OutputNames.ofJob(job.id(), Objects.requireNonNullElse(job.name(), ""), job.user());
        String node = job.nodes().isEmpty() ? ownNode() : job.nodes().get(0).name();
        return (task == WHOLE_JOB ? names : names.ofTask(task)).expand(pattern, new OutputNames.Writer(0, 0, node));
    }

    @Override
    public void cancel(List<JobId> jobs) {
        parts.cancellations().cancel(jobs.stream().map(JobId::value).toList(), true);
    }

    private static FailureException refusal(String verb, JobId job, String cause, String remedy) {
        return Failure.cannot("cannot " + verb + " job " + job, cause, remedy).exception();
    }

    private void requireUser(String verb, JobId job) {
        if (only != null) throw refusal(verb, job, "its own nodes may not do that", "run this command on " + ownNode());
    }

    private boolean isSteeredElsewhere(JobId job, JobsElsewhere.Steering order) {
        return parts.queries().elsewhere.steer(job, order);
    }

    /** For a deputy, whose submitter has given that order. */
    public void obey(JobId job, JobsElsewhere.Steering order) {
        if (order instanceof JobsElsewhere.Steering.Signal signal)
            signal(job, signal.task(), signal.number(), signal.toScript());
        else if (order instanceof JobsElsewhere.Steering.Hold hold) hold(job, hold.isHeld());
        else if (order instanceof JobsElsewhere.Steering.Requeue requeue) requeue(job, requeue.task());
        else if (order instanceof JobsElsewhere.Steering.CancelTasks some) {
            BitSet tasks = new BitSet();
            Stream.of(some.tasks().split(",")).mapToInt(Integer::parseInt).forEach(tasks::set);
            cancelTasks(job, tasks);
        } else cancel(List.of(job));
    }

    private Job own(String verb, JobId job) {
        return parts.jobs()
                .find(job)
                .orElseThrow(() -> refusal(verb, job, "it has ended, or is another node's", "see `squeue --me`"));
    }

    @Override
    public void cancelTasks(JobId job, BitSet tasks) {
        if (isSteeredElsewhere(
                        job,
                        new JobsElsewhere.Steering.CancelTasks(
                                tasks.stream().mapToObj(Integer::toString).collect(Collectors.joining(","))))
                || parts.jobs().find(job).isEmpty()) return;
        array(job)
                .orElseThrow(
                        () -> refusal("cancel some tasks of", job, "it still waits for other jobs", "cancel all of it"))
                .cancel(tasks, Outcome.cancelled("`scancel` was run"));
    }

    @Override
    public void signal(JobId job, int task, int number, boolean toScript) {
        if (toScript) requireUser("signal the script of", job);
        if (isSteeredElsewhere(job, new JobsElsewhere.Steering.Signal(task, number, toScript))) return;
        own("signal", job).run().ifPresent(run -> run.signal(task, number, toScript));
    }

    @Override
    public void hold(JobId job, boolean isHeld) {
        String verb = isHeld ? "hold" : "release";
        requireUser(verb, job);
        if (isSteeredElsewhere(job, new JobsElsewhere.Steering.Hold(isHeld))) return;
        try {
            own(verb, job).hold(isHeld);
        } catch (IOException e) {
            throw refusal(verb, job, Causes.of(e), "make room on that disk");
        }
        parts.jobs().poolChanged();
    }

    @Override
    public void requeue(JobId id, int task) {
        if (isSteeredElsewhere(id, new JobsElsewhere.Steering.Requeue(task))) return;
        Job job = own("requeue", id);
        job.request().spec().whyNoRequeue().ifPresent(cause -> {
            throw refusal("requeue", id, cause, "submit it again");
        });
        if (!job.run().map(run -> run.requeue(task)).orElse(false))
            throw refusal("requeue", id, "it is just starting or ending", "see `squeue`, and try again");
    }
}
