package potluck.agent.job;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import potluck.agent.dialect.JobCalls;
import potluck.agent.job.attempt.RunningStep;
import potluck.agent.job.output.JobLog;
import potluck.agent.job.slots.Earlier;
import potluck.agent.job.slots.PoolRuns;
import potluck.agent.process.Supervisors;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.reservation.Attempt;
import potluck.platform.Causes;
import potluck.protocol.spec.JobSpec;

/** Takes up the jobs that this node's agent had not finished when it last ended. */
public final class JobRecovery {
    private static final int MAX_COMEBACKS = 20;

    private final Jobs jobs;
    private final JobRecords records;
    private final JobRequests requests;
    private final JobCalls calls;
    private final PoolRuns pool;
    private final Supervisors supervisors;
    private final String boot;

    public JobRecovery(
            Jobs jobs,
            JobRecords records,
            JobRequests requests,
            JobCalls calls,
            PoolRuns pool,
            Supervisors supervisors,
            String boot) {
        this.jobs = jobs;
        this.records = records;
        this.requests = requests;
        this.calls = calls;
        this.pool = pool;
        this.supervisors = supervisors;
        this.boot = boot;
    }

    /** In the order of their submission, so that each finds those that it waits for. */
    public void recover() {
        for (JobRecords.Unfinished job : records.takeUnfinished()) {
            try {
                if (job.past().lastingSince().isPresent() && bringBack(job.id(), job.past())) continue;
                records.finishAsLost(job, null);
            } catch (IOException | FailureException e) {
                records.finishAsLost(job, Causes.asFailure("cannot take the job up again", e));
            }
            job.past().holding().forEach(this::giveUp);
        }
    }

    private void giveUp(JobJournal.Reserved reserved) {
        supervisors.discard(reserved.attempt());
        pool.release(reserved.attempt(), reserved.allotments());
    }

    private boolean bringBack(JobId id, JobPast past) throws IOException {

        Optional<RunningStep> goesOn =
                past.kept().filter(launch -> canGoOn(launch, past.lastAttempt().orElseThrow(), id));
        if (past.ranksHadEnded() && goesOn.isEmpty()) return false;
        JobSpec spec = past.spec(calls);
        boolean isArray = spec.start().isArray();
        boolean startsAgain = past.wasRunning() && goesOn.isEmpty();
        if (startsAgain && (spec.times().noRequeue() || past.comebacks() >= MAX_COMEBACKS)) return false;

        if (isArray) past.holding().forEach(this::giveUp);
        else if (goesOn.isEmpty()) past.lastAttempt().ifPresent(supervisors::discard);
        if (startsAgain) {
            records.journal(id).append(new JobJournal.CameBack());
            records.journal(id).append(new JobJournal.Requeued());
        }
        Earlier earlier = new Earlier(
                past.lastAttempt().orElse(new Attempt(id, 1)),
                isArray
                        ? List.of()
                        : past.holding().stream()
                                .flatMap(each -> each.allotments().stream())
                                .toList(),
                past.launches() - (goesOn.isPresent() ? 1 : 0),
                goesOn.orElse(null));
        jobs.takeUp(
                requests.ofJob(spec, id),
                new Jobs.Comeback(past.lastingSince().orElseThrow(), earlier, past.lanes(), past.launches() > 0));
        return true;
    }

    private boolean canGoOn(RunningStep launch, Attempt attempt, JobId id) {
        return launch.boot().equals(boot)
                && (!launch.plan().runsOn(launch.plan().layout().self().id()) || supervisors.isKept(attempt))
                && new JobLog(records.directory(id)).hasMarkOf(attempt);
    }
}
