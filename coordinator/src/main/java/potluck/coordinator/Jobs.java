package potluck.coordinator;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ObjDoubleConsumer;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.array.ArrayRun;
import potluck.coordinator.kept.KeptWork;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobLog;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.OutputFiles;
import potluck.coordinator.output.OutputNames;
import potluck.coordinator.output.Timeline;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.slots.CheckedJob;
import potluck.coordinator.slots.Earlier;
import potluck.coordinator.slots.JobChecker;
import potluck.coordinator.slots.JobRun;
import potluck.coordinator.slots.JobStatus;
import potluck.coordinator.slots.PoolRun;
import potluck.coordinator.slots.PoolRuns;
import potluck.coordinator.steps.HeldSlots;
import potluck.coordinator.steps.JobVariables;
import potluck.coordinator.steps.OpenScripts;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.dialect.JobTerms;
import potluck.mpi.Inspection;
import potluck.mpi.Installation;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Request;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.Moment;

/** This node's unfinished jobs. It takes new ones, and starts each when the jobs that it depends on allow. */
public final class Jobs {
    private static final int MAX_UNFINISHED = 1000;
    private static final Duration BETWEEN_LOOKS_AT_CLOCK = Duration.ofSeconds(30);

    /** A new job, and what its user should be told at once. */
    public record Accepted(Job job, List<String> remarks) {}

    /**
     * A job of the agent before this one.
     *
     * @param allocations its own or, for an array, the lanes that go on
     * @param lanes how many an array has had
     */
    record Comeback(long submitted, List<Earlier> allocations, int lanes, boolean hasRun) {
        List<KeptWork> running() {
            return allocations.stream()
                    .map(Earlier::running)
                    .filter(Objects::nonNull)
                    .toList();
        }
    }

    private final Scheduler scheduler;
    private final PoolRuns pool;
    private final OpenScripts scripts;
    private final JobRequests requests;
    private final JobChecker checker;
    private final JobRecords records;
    private final Map<JobId, Job> unfinished = new ConcurrentHashMap<>();
    private final AtomicLong latestSubmission;
    private volatile ObjDoubleConsumer<JobSummary> onEnd = (job, slotSeconds) -> {};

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

    /** {@code listener} hears of each job that ends, and for how many seconds it has held a slot, summed over its slots. */
    void onEnd(ObjDoubleConsumer<JobSummary> listener) {
        onEnd = listener;
    }

    /** For a job that another node has coordinated. */
    void noteEnd(JobSummary job, double slotSeconds) {
        onEnd.accept(job, slotSeconds);
    }

    Optional<Job> find(JobId id) {
        return Optional.ofNullable(unfinished.get(id));
    }

    List<JobSummary> summaries() {
        return unfinished.values().stream().map(Job::summary).toList();
    }

    /** What the programs of a job that starts no steps need. */
    public Inspection inspect(JobSpec spec) throws IOException {
        return Submission.of(requests.ofJob(spec)).inspection();
    }

    /** What the job would do, for {@code --dry-run}. */
    public String dryRun(JobSpec spec, Caller caller) throws IOException {
        checker.requireOpenPool();
        JobRequest request = requests.ofJob(spec);
        try {
            String tasks = spec.start()
                    .taskList()
                    .map(list -> "tasks: " + list.count() + ", each like this one\n")
                    .orElse("");
            return tasks
                    + checker.dryRun(checker.check(
                            request, caller, outputOf(request, caller, JobLog.none()), new Timeline(scheduler), 0));
        } finally {
            Quietly.deleteTree(records.directory(request.id()));
        }
    }

    private JobOutput outputOf(JobRequest request, Caller caller, JobLog log) {
        String name = Objects.requireNonNullElse(
                request.name(), request.shownProgram().replaceFirst(".*/", ""));
        OutputFiles files = new OutputFiles(
                request.origin().directory(),
                request.spec().streams(),
                OutputNames.ofJob(request.id(), name, request.user()));
        files.check();
        return new JobOutput(scheduler, request.spec(), request.origin().terminal(), caller, log, files);
    }

    /** Bad input fails before there is any job. {@code waiter} is the job whose script will wait for this one, if any. */
    public Accepted submit(JobSpec spec, Caller caller, @Nullable JobId waiter) throws IOException {
        checker.requireOpenPool();
        if (unfinished.size() >= MAX_UNFINISHED) {
            throw Failure.tryAgain(
                            "cannot take another job",
                            "this node has " + MAX_UNFINISHED + " that are not finished",
                            "wait for some to end, or use --array")
                    .exception();
        }
        return submit(requests.ofJob(spec), caller, waiter);
    }

    Accepted submit(JobRequest request, Caller caller, @Nullable JobId waiter) {
        try {
            return accept(request, caller, waiter);
        } catch (FailureException e) {
            Quietly.deleteTree(records.directory(request.id()));
            throw e;
        }
    }

    private Accepted accept(JobRequest request, Caller caller, @Nullable JobId waiter) {
        // The order of the list must hold even if the clock is set back.
        long submitted = latestSubmission.updateAndGet(latest -> Math.max(latest + 1, scheduler.wallMillis()));

        JobOutput output = outputOf(request, caller, new JobLog(records.directory(request.id())));
        // Each task may have its own, and the jobs before this one may yet make it.
        if (!request.spec().start().isArray() && !request.spec().start().waitsForJobs())
            output.files().checkInput();
        Entering job = new Entering(request, caller, output, submitted, null);
        return job.enter(waiter, () -> writeJournal(request, submitted));
    }

    /** Nobody would see a detached job fail with its agent, so one is accepted only if it is sure to come back. */
    private void writeJournal(JobRequest request, long submitted) {
        JobJournal journal = records.journal(request.id());
        JobJournal.Submitted entry = new JobJournal.Submitted(request.spec(), submitted);
        if (!request.spec().outlastsAgent()) {
            journal.append(entry);
            return;
        }
        try {
            journal.write(entry, true);
        } catch (IOException e) {
            throw Failure.cannot(
                            "cannot keep the job in " + records.directory(request.id()),
                            Causes.of(e),
                            "make room on that disk, or run the job without detaching it")
                    .exception();
        }
    }

    void takeUp(JobRequest request, Comeback comeback) throws IOException {
        boolean goesOn = !comeback.running().isEmpty();
        JobOutput output = outputOf(request, Caller.nobody(), new JobLog(records.directory(request.id())));
        output.takeUp(comeback.hasRun(), goesOn);
        if (request.role() == JobRequest.Role.SLOTS)
            comeback.running().forEach(work -> scripts.expect(work.allocation().attempt(), request.id()));
        if (comeback.hasRun())
            output.inform("the agent has restarted, and "
                    + (goesOn
                            ? "the job goes on"
                            : request.spec().start().isArray()
                                    ? "the tasks that had not ended run now"
                                    : "the job runs again"));
        new Entering(request, Caller.nobody(), output, comeback.submitted(), comeback).enter(null, () -> {});
    }

    /** A job on its way in. */
    private final class Entering {
        private final JobRequest request;
        private final Caller caller;
        private final JobOutput output;
        private final long submitted;
        private final Optional<TaskList> tasks;
        private final @Nullable Comeback comeback;
        private final Timeline timeline = new Timeline(scheduler);
        private final JobStatus pending;

        Entering(JobRequest request, Caller caller, JobOutput output, long submitted, @Nullable Comeback comeback) {
            this.request = request;
            this.caller = caller;
            this.output = output;
            this.submitted = submitted;
            tasks = request.spec().start().taskList();
            this.comeback = comeback;
            pending = checker.statusOf(
                    request, submitted, tasks.map(TaskList::count).orElse(0));
        }

        private CheckedJob check() {
            List<KeptWork> running = comeback == null ? List.of() : comeback.running();
            return running.isEmpty()
                    ? checker.check(request, caller, output, timeline, submitted)
                    : checker.resume(request, running.get(0).allocation(), output, timeline, submitted);
        }

        /** {@code onAccepted} runs once nothing else can refuse the job. */
        Accepted enter(@Nullable JobId waiter, Runnable onAccepted) {
            if (request.spec().start().waitsForJobs() && (comeback == null || !comeback.hasRun()))
                return enterBehindOthers(waiter, onAccepted);
            CheckedJob checked = check();
            onAccepted.run();
            Job job = list(List.of());
            List<String> remarks = checked.remarks();
            if (caller.isThere()) remarks.forEach(output::inform);
            job.begin(runOf(job, checked));
            return new Accepted(job, remarks);
        }

        private Accepted enterBehindOthers(@Nullable JobId waiter, Runnable onAccepted) {
            List<String> remarks = checker.preview(request);
            Dependencies dependencies;
            Job job;
            // So that of two with --singleton, one finds the other.
            synchronized (Jobs.this) {
                dependencies = new Dependencies(request, List.copyOf(unfinished.values()), records.all());
                if (waiter != null) dependencies.refuseCycleThrough(waiter);
                pending.waitsFor(dependencies.describe());
                onAccepted.run();
                job = list(dependencies.unfinished());
            }
            if (caller.isThere()) remarks.forEach(output::inform);
            CompletableFuture<Optional<Failure>> decision = dependencies.decision();
            if (!decision.isDone()) output.progress("waiting: job " + request.id() + " " + dependencies.describe());
            var unused = decision.thenAccept(refusal -> scheduler.run(() -> {
                try {
                    if (refusal.isPresent()) throw refusal.get().exception();
                    timeline.mark("wait for jobs");
                    job.begin(runOf(job, check()));
                } catch (FailureException e) {
                    job.stop(Outcome.failed(e.failure()));
                }
            }));
            return new Accepted(job, remarks);
        }

        private Job list(List<Job> awaited) {
            Job job = new Job(request, records, output, pending, timeline, awaited, onEnd);
            if (comeback != null && comeback.hasRun()) job.started().complete(true);
            records.save(job.summary());
            if (request.spec().task().startsSteps()) records.saveTerms(request.id(), JobTerms.of(request.spec()));
            awaitItsTime(job);
            unfinished.put(request.id(), job);
            var unused = job.ended().thenRun(() -> unfinished.remove(request.id()));
            return job;
        }

        private JobRun runOf(Job job, CheckedJob checked) {

            boolean holds = request.role() == JobRequest.Role.SLOTS;
            if (comeback == null) {
                Installation mpi = checked.submission().inspection().mpi();
                output.detail(
                        "job " + request.id() + (holds ? "" : ", with " + (mpi == null ? "no MPI" : mpi.describe())));
            }
            List<Earlier> earlier = comeback == null ? List.of() : comeback.allocations();
            if (tasks.isPresent()) {
                ArrayRun.Terms terms = new ArrayRun.Terms(
                        records.directory(request.id()), job.kept(), comeback == null ? 0 : comeback.lanes(), earlier);
                return new ArrayRun(scheduler, pool, scripts, checked, terms, records::forgetHostfile, job.observer());
            }
            PoolRun.Terms terms = new PoolRun.Terms(
                    request.id(),
                    request.spec().times().retries(),
                    checked.work(),
                    records.replaced(request.id()),
                    Moment.now(),
                    job.kept(),
                    earlier.isEmpty() ? null : earlier.get(0));
            return pool.create(
                    checked,
                    terms,
                    job.observer(),
                    holds ? slots -> runScript(checked, slots) : slots -> runProgram(checked, slots));
        }
    }

    /** The wall clock may jump, and goes on while the machine sleeps. */
    private void awaitItsTime(Job job) {
        Duration left = job.request().gate().untilItsTime();
        if (left.isZero() || job.ended().isDone()) return;
        scheduler.after(Collections.min(List.of(left, BETWEEN_LOOKS_AT_CLOCK)), () -> {
            awaitItsTime(job);
            if (!job.request().gate().isClosed()) poolChanged();
        });
    }

    private static List<ProcessSpec.Variable> variablesOf(CheckedJob job, HeldSlots slots) {
        return JobVariables.ofAttempt(slots.restarts())
                .ofScript(job.request(), job.output().files().names(), slots, slots.restarts())
                .list();
    }

    private static void runProgram(CheckedJob job, HeldSlots slots) {
        var unused = slots.runProgram(
                        job.source(),
                        job.work().untimed(),
                        job.caller(),
                        job.output(),
                        job.timeline(),
                        variablesOf(job, slots))
                .thenAccept(slots::finish);
    }

    private void runScript(CheckedJob job, HeldSlots slots) throws IOException {
        var unused = scripts.run(
                        slots,
                        job.request(),
                        new Work(Work.Kind.SCRIPT, 0, -1),
                        job.caller(),
                        job.output(),
                        variablesOf(job, slots))
                .thenAccept(slots::finish);
    }

    public boolean hasUnfinished() {
        return !unfinished.isEmpty();
    }

    private static boolean goesOn(Job job, Request.Parting parting) {
        return parting == Request.Parting.RESTART && job.outlivesAgent();
    }

    private static boolean isPutOff(Job job, Request.Parting parting) {
        return parting != Request.Parting.LEAVE && job.comesBack();
    }

    /** The newest first, so that none starts because one that it depends on has ended. */
    private List<Job> newestFirst() {
        return unfinished.values().stream()
                .sorted(Comparator.comparingLong((Job job) -> job.summary().submitted())
                        .reversed())
                .toList();
    }

    /** A line for each job that the agent's end would end or interrupt. */
    public List<String> affectedBy(Request.Parting parting) {
        List<String> lines = new ArrayList<>();
        for (Job job : newestFirst()) {
            JobSummary summary = job.summary();
            if (goesOn(job, parting) || (isPutOff(job, parting) && summary.started() == null)) continue;
            String fate = !isPutOff(job, parting)
                    ? "ends"
                    : summary.tasks() != null
                            ? "stops; its unfinished tasks run when the agent is back"
                            : job.request().spec().times().savesAndMoves()
                                    ? "is told to save itself, and runs again when the agent is back"
                                    : "stops, and starts from the beginning when the agent is back";
            lines.add(0, "Your job " + summary.id() + " (" + summary.command() + ") " + fate + ".");
        }
        return lines;
    }

    /** Ends each job with {@code ending}, or puts it off. Those that save themselves get {@code grace}, and all {@code patience}. */
    public void part(Request.Parting parting, String reason, Duration grace, Failure ending, Duration patience) {
        List<Job> jobs = new ArrayList<>();
        for (Job job : newestFirst()) {
            if (goesOn(job, parting)) job.kept().leave();
            else jobs.add(job);
        }
        for (Job job : jobs) {
            if (isPutOff(job, parting)) job.suspend(reason, grace);
            else job.stop(Outcome.failed(ending));
        }
        boolean anySaves =
                jobs.stream().anyMatch(job -> job.request().spec().times().savesAndMoves());
        Futures.within(
                anySaves ? patience.plus(grace) : patience,
                CompletableFuture.allOf(jobs.stream().map(Job::settled).toArray(CompletableFuture<?>[]::new)));
    }
}
