package potluck.coordinator;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.kept.KeptWork;
import potluck.coordinator.output.JobLog;
import potluck.coordinator.output.OutputMarks;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.slots.Earlier;
import potluck.coordinator.slots.PoolRuns;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.array.ArrayEffect;
import potluck.core.job.Milestone;
import potluck.core.reservation.Attempt;
import potluck.dialect.JobCalls;
import potluck.node.process.Supervisors;
import potluck.platform.Causes;
import potluck.protocol.spec.JobSpec;

/** Takes up the jobs that this node's agent had not finished when it last ended. */
public final class JobRecovery {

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
        KeptRecords kept = new KeptRecords(records.directory(id), true);
        if (past.progress().ranksHaveEnded()) return false;
        JobSpec spec = past.spec(calls);
        List<KeptWork> goingOn = kept.work().stream()
                .filter(work -> canGoOn(work, id))
                .filter(work -> !spec.start().isArray()
                        || kept.read(work.allocation().attempt(), ArrayEffect.Run.class)
                                .isPresent())
                .toList();
        kept.keepOnly(goingOn);
        Optional<List<Milestone>> writes =
                past.progress().afterRestart(!goingOn.isEmpty(), !spec.times().noRequeue());
        if (writes.isEmpty()) return false;
        writes.get().forEach(milestone -> records.journal(id).append(JobPast.entryOf(milestone)));
        List<Earlier> allocations =
                spec.start().isArray() ? lanes(past, goingOn) : List.of(allocation(id, past, goingOn));
        JobRequest request = requests.ofJob(spec, id);
        past.isHeld().ifPresent(request.gate()::hold);
        jobs.takeUp(
                request,
                new Jobs.Comeback(
                        past.lastingSince().orElseThrow(),
                        allocations,
                        past.lanes(),
                        past.progress().launches() > 0));
        return true;
    }

    private Earlier allocation(JobId id, JobPast past, List<KeptWork> goingOn) {
        if (goingOn.isEmpty()) past.lastAttempt().ifPresent(supervisors::discard);
        return new Earlier(
                past.lastAttempt().orElse(new Attempt(id, 1)),
                past.holding().stream()
                        .flatMap(each -> each.allotments().stream())
                        .toList(),
                past.progress().launches() - goingOn.size(),
                goingOn.isEmpty() ? null : goingOn.get(0));
    }

    /** The lanes that do not go on give their slots back. */
    private List<Earlier> lanes(JobPast past, List<KeptWork> goingOn) {
        List<Earlier> lanes = new ArrayList<>();
        for (JobJournal.Reserved lane : past.holding())
            goingOn.stream()
                    .filter(work -> work.allocation().attempt().equals(lane.attempt()))
                    .findFirst()
                    .ifPresentOrElse(
                            work -> lanes.add(new Earlier(lane.attempt(), lane.allotments(), 0, work)),
                            () -> giveUp(lane));
        return lanes;
    }

    private boolean canGoOn(KeptWork work, JobId id) {
        NodeId self = work.allocation().layout().self().id();
        return work.allocation().boot().equals(boot)
                && work.allSteps().stream()
                        .allMatch(step ->
                                !step.plan().runsOn(self) || supervisors.isKept(step.keptUnder(), step.number()))
                && OutputMarks.isMarked(
                        new JobLog(records.directory(id)), work.main().attempt());
    }
}
