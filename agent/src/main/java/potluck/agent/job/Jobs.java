package potluck.agent.job;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.reservation.Effect;
import potluck.platform.Digests;
import potluck.platform.time.Futures;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.RunOptions;

/** This node's jobs, running and finished. */
public final class Jobs {
    private static final int MAX_UNFINISHED = 1000;

    private final Desk desk;
    final JobRecords records;
    final Map<JobId, Job> unfinished = new ConcurrentHashMap<>();
    private final AtomicLong latestSubmission;

    public Jobs(Desk desk) {
        this.desk = desk;
        records = new JobRecords(desk.home().jobsDir(), desk.share());
        latestSubmission = new AtomicLong(records.latestSubmission());
        desk.loop().perform(this::route);
        desk.policy().onChange(changed -> poolChanged());
        desk.recruiter().onChange(this::poolChanged);
        desk.roster().onChange(node -> poolChanged());
    }

    private void poolChanged() {
        unfinished.values().forEach(job -> job.post(new JobEvent.PoolChanged()));
    }

    private void route(Effect effect) {
        if (effect instanceof Effect.Waiting waiting)
            post(waiting.job(), job -> job.post(new JobEvent.Waiting(waiting.reason())));
        if (effect instanceof Effect.GaveUp gaveUp)
            post(gaveUp.job(), job -> job.post(new JobEvent.GaveUp(gaveUp.reason())));
        if (effect instanceof Effect.Start start)
            post(start.attempt().job(), job -> job.post(new JobEvent.Reserved(start.attempt(), start.allotments())));
        if (effect instanceof Effect.Lost lost) {
            post(
                    lost.attempt().job(),
                    job -> job.post(new JobEvent.During(
                            lost.attempt(), new AttemptEvent.NodeLost(lost.node(), lost.reason()))));
        }
    }

    void post(JobId id, Consumer<Job> action) {
        Job job = unfinished.get(id);
        if (job != null) action.accept(job);
    }

    /**
     * Runs a job on this thread, and gives its exit status. Bad input fails before there is any job.
     *
     * @param onAccepted gets the job before it starts to wait
     */
    public int run(RunOptions options, Invocation invocation, Caller caller, Consumer<Job> onAccepted) {
        JobId id = new JobId(Digests.randomHex(4));
        // The order of the list must hold even if the clock is set back.
        long submitted = latestSubmission.updateAndGet(latest -> Math.max(latest + 1, System.currentTimeMillis()));
        JobLog log = new JobLog(records.directory(id));
        Job job = new Job(
                id, options, invocation, caller, log, desk.roster().self().name(), submitted);
        if (unfinished.size() >= MAX_UNFINISHED) {
            throw Failure.tryAgain(
                            "cannot take another job",
                            "this node has " + MAX_UNFINISHED + " that are not finished",
                            "wait for some to end")
                    .exception();
        }
        JobRunner runner = new JobRunner(desk, job, records);
        if (options.dryRun) {
            log.close();
            return runner.dryRun();
        }
        unfinished.put(id, job);
        records.save(job.summary());
        onAccepted.accept(job);
        Outcome outcome = runner.run();
        job.markEnded(outcome);
        log.close();
        records.finish(job.summary());
        unfinished.remove(id);
        job.ended.complete(job.summary());
        return outcome.status();
    }

    public boolean hasUnfinished() {
        return !unfinished.isEmpty();
    }

    /** Ends every job, and waits for them up to {@code patience}. */
    public void stopAll(Failure why, Duration patience) {
        List<Job> jobs = List.copyOf(unfinished.values());
        jobs.forEach(job -> job.stop(Outcome.failed(why)));
        Futures.within(
                patience,
                CompletableFuture.allOf(jobs.stream().map(job -> job.ended).toArray(CompletableFuture<?>[]::new)));
    }
}
