package potluck.agent.job;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import potluck.agent.job.output.Attached;
import potluck.agent.job.output.JobLog;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.output.Timeline;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.slots.JobRun;
import potluck.agent.job.slots.JobStatus;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Attempt;
import potluck.protocol.local.JobSummary;

/** One of this node's unfinished jobs: it waits for the jobs before it, runs, and leaves its record. No method blocks. */
public final class Job implements Attached {
    private final JobRequest request;
    private final JobRecords records;
    private final JobOutput output;
    private final JobStatus pending;
    private final Timeline timeline;
    private final List<Job> awaited;
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private final CompletableFuture<JobSummary> ended = new CompletableFuture<>();
    private volatile @Nullable JobRun run;
    private boolean stopped;

    Job(
            JobRequest request,
            JobRecords records,
            JobOutput output,
            JobStatus pending,
            Timeline timeline,
            List<Job> awaited) {
        this.request = request;
        this.records = records;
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

    JobLog log() {
        return output.log();
    }

    synchronized void begin(JobRun next) {
        awaited.clear();
        if (stopped) {
            next.discard();
            return;
        }
        run = next;
        next.start();
    }

    @Override
    public synchronized void stop(Outcome outcome) {
        JobRun current = run;
        if (current != null) current.stop(outcome);
        else if (!stopped) records.inBackground(() -> finish(outcome));
        stopped = true;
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
                records.journal(request.id())
                        .append(new JobJournal.Placed(
                                attempt.number(),
                                now.nodes().stream().map(JobSummary.Place::name).toList()));
            }

            @Override
            public void launched() {
                records.save(summary());
                started.complete(true);
            }

            @Override
            public void requeued(boolean ran) {
                records.journal(request.id()).append(new JobJournal.Requeued());
            }

            @Override
            public void ended(Outcome outcome) {
                finish(outcome);
            }
        };
    }

    private void finish(Outcome given) {
        Outcome outcome = output.orLoss(given);
        JobSummary last = summary().ended(outcome, System.currentTimeMillis());
        try {
            output.clearProgress();
            output.detail("time: " + timeline);
            output.say(outcome.render(request.options().quiet));
            output.close();
            records.finish(last);
        } finally {
            ended.complete(last);
        }
    }
}
