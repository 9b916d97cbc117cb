package potluck.coordinator;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ObjDoubleConsumer;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.output.Attached;
import potluck.coordinator.output.JobLog;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.Timeline;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.slots.JobRun;
import potluck.coordinator.slots.JobStatus;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.allocation.Outcome;
import potluck.core.array.TaskCounts;
import potluck.core.job.JobLife;
import potluck.core.job.Milestone;
import potluck.core.reservation.Allotment;
import potluck.core.reservation.Attempt;
import potluck.protocol.local.JobSummary;

/** One of this node's unfinished jobs: it waits for the jobs before it, runs, and leaves its record. No method blocks. */
public final class Job implements Attached {
    private final JobRequest request;
    private final JobRecords records;
    private final KeptRecords kept;
    private final JobOutput output;
    private final JobStatus pending;
    private final Timeline timeline;
    private final List<Job> awaited;
    private final ObjDoubleConsumer<JobSummary> onEnd;
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private final CompletableFuture<JobSummary> ended = new CompletableFuture<>();
    private volatile @Nullable JobRun run;
    private final CompletableFuture<Boolean> settled = new CompletableFuture<>();
    private final JobLife life = new JobLife();
    private final SlotTime slotTime = new SlotTime();

    // The attempts whose results have not all been delivered.
    private final AtomicInteger unsafeAttempts = new AtomicInteger();

    Job(
            JobRequest request,
            JobRecords records,
            JobOutput output,
            JobStatus pending,
            Timeline timeline,
            List<Job> awaited,
            ObjDoubleConsumer<JobSummary> onEnd) {
        this.onEnd = onEnd;
        this.request = request;
        this.records = records;
        kept = new KeptRecords(records.directory(request.id()), request.spec().outlastsAgent());
        this.output = output;
        this.pending = pending;
        this.timeline = timeline;
        this.awaited = new CopyOnWriteArrayList<>(awaited);
    }

    JobRequest request() {
        return request;
    }

    public JobSummary summary() {
        JobRun current = run;
        return ended.isDone() ? ended.join() : current == null ? pending.summary(false) : current.summary();
    }

    /** Completes when the job's record is written, and all that it had to say is sent. */
    public CompletableFuture<JobSummary> ended() {
        return ended;
    }

    CompletableFuture<Boolean> started() {
        return started;
    }

    /** The unfinished jobs whose end it waits for. */
    List<Job> awaited() {
        return awaited;
    }

    /** Empty while it waits for the jobs before it. */
    Optional<JobRun> run() {
        return Optional.ofNullable(run);
    }

    void hold(boolean isHeld) throws IOException {
        journal().write(new JobJournal.Held(isHeld), request.spec().outlastsAgent());
        request.gate().hold(isHeld);
    }

    JobLog log() {
        return output.log();
    }

    synchronized void begin(JobRun next) {
        awaited.clear();
        if (!life.begin()) {
            next.discard();
            return;
        }
        run = next;
        next.start();
    }

    @Override
    public synchronized void stop(Outcome outcome) {
        life.stop(outcome).forEach(this::perform);
    }

    /** Whether it is taken up again when its agent has restarted. */
    boolean comesBack() {
        return request.spec().outlastsAgent()
                && !(request.spec().times().noRequeue() && summary().started() != null);
    }

    KeptRecords kept() {
        return kept;
    }

    /** Whether its ranks go on while the agent restarts. Tasks that would not go on must not miss their chance to save themselves. */
    boolean outlivesAgent() {
        int goingOn = kept.work().size();
        TaskCounts tasks = summary().tasks();
        return kept.isLeft()
                || (goingOn > 0
                        && (tasks == null
                                || goingOn >= tasks.running()
                                || !request.spec().times().savesAndMoves()));
    }

    /** Puts it off until the agent has started again, after it has had {@code grace} to save itself. */
    void suspend(String reason, Duration grace) {
        List<JobLife.Effect> effects;
        // The lock ensures that a job that has begun has its run.
        synchronized (this) {
            effects = life.suspend(!grace.isZero());
        }
        for (JobLife.Effect effect : effects) {
            if (!(effect instanceof JobLife.Effect.Recall)) perform(effect);
            else if (!Objects.requireNonNull(run).recall(reason, grace)) stop(Outcome.SUSPENDED);
        }
    }

    /** Completes when it has ended, or has been put off. */
    CompletableFuture<Boolean> settled() {
        return settled;
    }

    @Override
    public void signal(int number) {
        JobRun current = run;
        if (current != null) current.signal(number);
    }

    JobRun.Observer observer() {
        return new JobRun.Observer() {
            @Override
            public void placed(Attempt attempt, JobSummary before, JobSummary now) {
                records.forgetHostfile(before);
                journal()
                        .append(new JobJournal.Placed(
                                attempt.number(),
                                now.nodes().stream().map(JobSummary.Place::name).toList()));
            }

            @Override
            public void reserved(Attempt attempt, List<Allotment> allotments, Set<NodeId> workers) {
                journal().append(new JobJournal.Reserved(attempt, allotments));
                slotTime.reserved(
                        attempt.job(),
                        allotments.stream().mapToInt(Allotment::slots).sum(),
                        records.wallMillis());
                unsafeAttempts.incrementAndGet();
                if (workers.isEmpty() || request.spec().files().isLive()) return;
                try {
                    synchronized (started) {
                        LateResults.expect(records.directory(request.id()), request.root(), workers);
                    }
                } catch (IOException e) { // A worker then keeps what it cannot deliver.
                }
            }

            @Override
            public void resultsSafe() {
                unsafeAttempts.decrementAndGet();
            }

            @Override
            public void released(JobId allocation) {
                slotTime.released(allocation, records.wallMillis());
                if (!allocation.equals(request.id())) journal().append(new JobJournal.Released(allocation));
            }

            @Override
            public void ending() {
                life.ending().forEach(Job.this::perform);
            }

            @Override
            public void launched() {
                life.launched().forEach(Job.this::perform);
                records.save(summary());
                started.complete(true);
            }

            @Override
            public void requeued(boolean ran) {
                slotTime.released(request.id(), records.wallMillis());
                life.requeued().forEach(Job.this::perform);
            }

            @Override
            public void ended(Outcome outcome) {
                end(outcome);
            }
        };
    }

    private JobJournal journal() {
        return records.journal(request.id());
    }

    private void perform(JobLife.Effect effect) {
        if (effect instanceof JobLife.Effect.Write write) write(write.milestone());
        else if (effect instanceof JobLife.Effect.StopRun stop)
            Objects.requireNonNull(run).stop(stop.outcome());
        else if (effect instanceof JobLife.Effect.EndUnbegun early) records.inBackground(() -> end(early.outcome()));
        else if (effect instanceof JobLife.Effect.PutOff) putOff();
        else if (effect instanceof JobLife.Effect.Finish finish) finish(finish.outcome());
        else throw new AssertionError("unhandled effect: " + effect);
    }

    private void write(Milestone milestone) {
        try {
            if (milestone.isVital())
                journal().write(JobPast.entryOf(milestone), request.spec().outlastsAgent());
            else journal().append(JobPast.entryOf(milestone));
        } catch (IOException e) {
            journal().delete();
        }
    }

    private void end(Outcome outcome) {
        if (unsafeAttempts.get() > 0) LateResults.keepRecord(records.directory(request.id()));
        life.ended(outcome).forEach(this::perform);
    }

    /** To a machine that was asleep or off its network, it looks as if the others had gone. */
    private Outcome withAdvice(Outcome outcome) {
        Failure why = outcome.failure();
        boolean mayHelp = request.spec().outlastsAgent()
                && why != null
                && why.status() == ExitStatus.TRY_AGAIN
                && why.problem().contains("lost ");
        return mayHelp ? Outcome.failed(JobRecords.advisingHandOver(Objects.requireNonNull(why))) : outcome;
    }

    private void putOff() {
        try {
            output.close();
        } finally {
            settled.complete(true);
        }
    }

    private void finish(Outcome given) {
        output.sync();
        Outcome outcome = withAdvice(output.orLoss(given));
        JobSummary last = summary().ended(outcome, records.wallMillis());
        try {
            output.clearProgress();
            output.detail("time: " + timeline);
            output.say(outcome.render(request.spec().streams().quiet()));
            output.close();
            kept.close();
            records.finish(last, request.spec().outlastsAgent());
            onEnd.accept(last, slotTime.seconds(last));
        } finally {
            ended.complete(last);
            settled.complete(true);
        }
    }
}
