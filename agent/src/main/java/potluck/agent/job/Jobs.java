package potluck.agent.job;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import potluck.agent.job.attempt.Attempts;
import potluck.agent.job.output.Caller;
import potluck.agent.job.output.JobLog;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.plan.Host;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.reservation.ReservationLoop;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.AttemptEvent;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Effect;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.platform.Digests;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.RunOptions;

/** This node's unfinished jobs. It takes new ones, and tells each what the reservations say of it. */
public final class Jobs {
    private static final int MAX_UNFINISHED = 1000;

    private final Scheduler scheduler;
    private final Roster roster;
    private final PolicyStore policy;
    private final ReservationLoop loop;
    private final JobChecker checker;
    private final Attempts attempts;
    private final JobRecords records;
    private final Map<JobId, Job> unfinished = new ConcurrentHashMap<>();
    private final AtomicLong latestSubmission;

    public Jobs(
            Scheduler scheduler,
            Roster roster,
            PolicyStore policy,
            ReservationLoop loop,
            JobChecker checker,
            Attempts attempts,
            JobRecords records) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.policy = policy;
        this.loop = loop;
        this.checker = checker;
        this.attempts = attempts;
        this.records = records;
        latestSubmission = new AtomicLong(records.latestSubmission());
        loop.perform(this::route);
        policy.onChange(changed -> poolChanged());
        roster.onChange(node -> poolChanged());
    }

    /** Has each waiting job think again about which nodes it can use. */
    public void poolChanged() {
        unfinished.values().forEach(Job::poolChanged);
    }

    private void route(Effect effect) {
        if (effect instanceof Effect.Waiting waiting)
            find(waiting.job()).ifPresent(job -> job.waiting(waiting.reason()));
        if (effect instanceof Effect.GaveUp gaveUp) find(gaveUp.job()).ifPresent(job -> job.gaveUp(gaveUp.reason()));
        if (effect instanceof Effect.Start start) {
            find(start.attempt().job())
                    .ifPresent(job -> job.reserved(
                            start.attempt(),
                            Host.of(roster, start.allotments()),
                            policy.current().limits().maxRunMillis()));
        }
        if (effect instanceof Effect.Lost lost) {
            find(lost.attempt().job())
                    .ifPresent(job -> job.post(new AllocationEvent.During(
                            lost.attempt(), new AttemptEvent.NodeLost(lost.node(), lost.reason()))));
        }
    }

    Optional<Job> find(JobId id) {
        return Optional.ofNullable(unfinished.get(id));
    }

    List<JobSummary> summaries() {
        return unfinished.values().stream().map(Job::summary).toList();
    }

    /** What the job would do, for {@code --dry-run}. */
    public String dryRun(RunOptions options, Invocation invocation, Caller caller) {
        JobRequest request = newRequest(options, invocation);
        JobLog none = new JobLog(records.directory(request.id()));
        none.close();
        return checker.dryRun(check(request, caller, none));
    }

    /** Bad input fails before there is any job. */
    public Job submit(RunOptions options, Invocation invocation, Caller caller) {
        if (unfinished.size() >= MAX_UNFINISHED) {
            throw Failure.tryAgain(
                            "cannot take another job",
                            "this node has " + MAX_UNFINISHED + " that are not finished",
                            "wait for some to end")
                    .exception();
        }
        JobRequest request = newRequest(options, invocation);
        Job job = new Job(
                scheduler,
                loop::post,
                attempts,
                records,
                check(request, caller, new JobLog(records.directory(request.id()))));
        records.journal(request.id()).append(new JobJournal.Accepted(invocation));
        records.save(job.summary());
        unfinished.put(request.id(), job);
        var unused = job.ended().thenRun(() -> unfinished.remove(request.id()));
        job.start();
        return job;
    }

    private static JobRequest newRequest(RunOptions options, Invocation invocation) {
        return new JobRequest(new JobId(Digests.randomHex(4)), options, invocation);
    }

    private CheckedJob check(JobRequest request, Caller caller, JobLog log) {
        // The order of the list must hold even if the clock is set back.
        long submitted = latestSubmission.updateAndGet(latest -> Math.max(latest + 1, System.currentTimeMillis()));
        JobOutput output =
                new JobOutput(scheduler, request.options(), request.invocation().terminal(), caller, log);
        return checker.check(request, caller, output, submitted);
    }

    public boolean hasUnfinished() {
        return !unfinished.isEmpty();
    }

    /** Ends every job, and waits for them up to {@code patience}. */
    public void stopAll(Failure why, Duration patience) {
        List<Job> jobs = List.copyOf(unfinished.values());
        jobs.forEach(job -> job.stop(Outcome.failed(why)));
        Futures.within(
                patience, CompletableFuture.allOf(jobs.stream().map(Job::ended).toArray(CompletableFuture<?>[]::new)));
    }
}
