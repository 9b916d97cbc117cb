package potluck.agent.job;

import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.agent.dialect.JobCall;
import potluck.agent.job.array.ArrayRun;
import potluck.agent.job.output.Caller;
import potluck.agent.job.output.JobLog;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.output.OutputFiles;
import potluck.agent.job.output.OutputNames;
import potluck.agent.job.output.Timeline;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.slots.CheckedJob;
import potluck.agent.job.slots.JobChecker;
import potluck.agent.job.slots.JobRun;
import potluck.agent.job.slots.JobStatus;
import potluck.agent.job.slots.PoolRun;
import potluck.agent.job.slots.PoolRuns;
import potluck.agent.job.steps.HeldSlots;
import potluck.agent.job.steps.JobVariables;
import potluck.agent.job.steps.OpenScripts;
import potluck.agent.mpi.Installation;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.platform.Quietly;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.JobSummary;
import potluck.share.content.Moment;

/** This node's unfinished jobs. It takes new ones, and starts each when the jobs that it depends on allow. */
public final class Jobs {
    private static final int MAX_UNFINISHED = 1000;

    /** A new job, and what its user should be told at once. */
    public record Accepted(Job job, List<String> remarks) {}

    private final Scheduler scheduler;
    private final PoolRuns pool;
    private final OpenScripts scripts;
    private final JobRequests requests;
    private final JobChecker checker;
    private final JobRecords records;
    private final Map<JobId, Job> unfinished = new ConcurrentHashMap<>();
    private final AtomicLong latestSubmission;

    public Jobs(
            Scheduler scheduler,
            PoolRuns pool,
            OpenScripts scripts,
            JobRequests requests,
            JobChecker checker,
            JobRecords records) {
        this.scheduler = scheduler;
        this.pool = pool;
        this.scripts = scripts;
        this.requests = requests;
        this.checker = checker;
        this.records = records;
        latestSubmission = new AtomicLong(records.latestSubmission());
    }

    /** Has each waiting job think again about which nodes it can use. */
    public void poolChanged() {
        pool.poolChanged();
    }

    Optional<Job> find(JobId id) {
        return Optional.ofNullable(unfinished.get(id));
    }

    List<JobSummary> summaries() {
        return unfinished.values().stream().map(Job::summary).toList();
    }

    /** What the job would do, for {@code --dry-run}. */
    public String dryRun(JobCall call, Caller caller) throws IOException {
        JobRequest request = requests.ofJob(call);
        try {
            String tasks = JobRequests.tasksOf(request)
                    .map(list -> "tasks: " + list.count() + ", each like this one\n")
                    .orElse("");
            return tasks
                    + checker.dryRun(checker.check(
                            request, caller, outputOf(request, caller, JobLog.none()), new Timeline(), 0));
        } finally {
            Quietly.deleteTree(records.directory(request.id()));
        }
    }

    private JobOutput outputOf(JobRequest request, Caller caller, JobLog log) {
        String name = Objects.requireNonNullElse(
                request.name(), request.shownProgram().replaceFirst(".*/", ""));
        OutputFiles files = new OutputFiles(
                request.invocation().directory(),
                request.options().streams,
                OutputNames.ofJob(request.id(), name, request.user()));
        files.check();
        return new JobOutput(scheduler, request.options(), request.invocation().terminal(), caller, log, files);
    }

    /** Bad input fails before there is any job. {@code waiter} is the job whose script will wait for this one, if any. */
    public Accepted submit(JobCall call, Caller caller, @Nullable JobId waiter) throws IOException {
        if (unfinished.size() >= MAX_UNFINISHED) {
            throw Failure.tryAgain(
                            "cannot take another job",
                            "this node has " + MAX_UNFINISHED + " that are not finished",
                            "wait for some to end, or use --array")
                    .exception();
        }
        JobRequest request = requests.ofJob(call);
        try {
            return accept(request, call, caller, waiter);
        } catch (FailureException e) {
            Quietly.deleteTree(records.directory(request.id()));
            throw e;
        }
    }

    private Accepted accept(JobRequest request, JobCall call, Caller caller, @Nullable JobId waiter) {
        Timeline timeline = new Timeline();
        // The order of the list must hold even if the clock is set back.
        long submitted = latestSubmission.updateAndGet(latest -> Math.max(latest + 1, System.currentTimeMillis()));
        Optional<TaskList> tasks = JobRequests.tasksOf(request);
        JobOutput output = outputOf(request, caller, new JobLog(records.directory(request.id())));
        Supplier<CheckedJob> check = () -> checker.check(request, caller, output, timeline, submitted);
        JobStatus pending =
                checker.statusOf(request, submitted, tasks.map(TaskList::count).orElse(0));
        if (!request.options().start.waitsForJobs()) {
            CheckedJob checked = check.get();
            Job job = enter(new Job(request, records, output, pending, timeline, List.of()), call);
            List<String> remarks = checked.remarks();
            if (caller.isThere()) remarks.forEach(output::inform);
            job.begin(runOf(job, checked, tasks));
            return new Accepted(job, remarks);
        }
        List<String> remarks = checker.preview(request);
        Dependencies dependencies;
        Job job;
        // So that of two with --singleton, one finds the other.
        synchronized (this) {
            dependencies = new Dependencies(request, List.copyOf(unfinished.values()), records.all());
            if (waiter != null) dependencies.refuseCycleThrough(waiter);
            pending.waitsFor(dependencies.describe());
            job = enter(new Job(request, records, output, pending, timeline, dependencies.unfinished()), call);
        }
        if (caller.isThere()) remarks.forEach(output::inform);
        CompletableFuture<Optional<Failure>> decision = dependencies.decision();
        if (!decision.isDone()) output.progress("waiting: job " + request.id() + " " + dependencies.describe());
        var unused = decision.thenAccept(refusal -> scheduler.run(() -> {
            try {
                if (refusal.isPresent()) throw refusal.get().exception();
                timeline.mark("wait for jobs");
                job.begin(runOf(job, check.get(), tasks));
            } catch (FailureException e) {
                job.stop(Outcome.failed(e.failure()));
            }
        }));
        return new Accepted(job, remarks);
    }

    private Job enter(Job job, JobCall call) {
        JobId id = job.request().id();
        records.journal(id).append(new JobJournal.Accepted(call.typed()));
        records.save(job.summary());
        unfinished.put(id, job);
        var unused = job.ended().thenRun(() -> unfinished.remove(id));
        return job;
    }

    private JobRun runOf(Job job, CheckedJob checked, Optional<TaskList> tasks) {
        JobRequest request = job.request();
        Installation mpi = checked.submission().inspection().mpi();
        boolean holds = request.role() == JobRequest.Role.SLOTS;
        checked.output()
                .detail("job " + request.id() + (holds ? "" : ", with " + (mpi == null ? "no MPI" : mpi.describe())));
        if (tasks.isPresent())
            return new ArrayRun(
                    scheduler,
                    pool,
                    scripts,
                    checked,
                    tasks.get(),
                    records.directory(request.id()),
                    records::forgetHostfile,
                    job.observer());
        PoolRun.Terms terms = new PoolRun.Terms(
                request.id(),
                request.options().retries,
                checked.submission().work(),
                records.replaced(request.id()),
                Moment.now());
        return pool.create(checked, terms, job.observer(), holds ? slots -> runScript(checked, slots) : null);
    }

    private void runScript(CheckedJob job, HeldSlots slots) throws IOException {
        JobRequest request = job.submission().request();
        JobVariables variables = JobVariables.ofAttempt(slots.restarts())
                .ofScript(request, job.output().files().names(), slots, slots.restarts());
        var unused = scripts.run(
                        slots, request, new Work(Work.Kind.SCRIPT, 0, -1), job.caller(), job.output(), variables.list())
                .thenAccept(slots::finish);
    }

    public boolean hasUnfinished() {
        return !unfinished.isEmpty();
    }

    /** Ends every job, and waits for them up to {@code patience}. */
    public void stopAll(Failure why, Duration patience) {
        // The newest first, so that none starts because one that it depends on has ended.
        List<Job> jobs = unfinished.values().stream()
                .sorted(Comparator.comparingLong((Job job) -> job.summary().submitted())
                        .reversed())
                .toList();
        jobs.forEach(job -> job.stop(Outcome.failed(why)));
        Futures.within(
                patience, CompletableFuture.allOf(jobs.stream().map(Job::ended).toArray(CompletableFuture<?>[]::new)));
    }
}
