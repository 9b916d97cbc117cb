package potluck.agent.job;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.Text;
import potluck.platform.time.Uptime;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.RunOptions;
import potluck.share.content.Moment;

/** One of this node's unfinished jobs. Its own thread runs it; others only read it and post events to it. */
public final class Job {
    private static final int MAX_COMMAND_SHOWN = 120;

    final JobId id;
    final RunOptions options;
    final Invocation invocation;
    final Caller caller;
    final JobLog log;
    final JobOutput output;
    final Timeline timeline = new Timeline();

    /** A local file that changes after this is never replaced by a result. */
    Moment editsCountFrom = Moment.now();

    final CompletableFuture<JobSummary> ended = new CompletableFuture<>();

    // Bounded by what is posted: a few events for each rank, and one notice of the pool's changes.
    private final BlockingQueue<JobEvent> inbox = new LinkedBlockingQueue<>();
    private final AtomicBoolean poolChanged = new AtomicBoolean();
    private volatile JobSummary summary;
    private volatile @Nullable Outcome stop;

    Job(
            JobId id,
            RunOptions options,
            Invocation invocation,
            Caller caller,
            JobLog log,
            String submitter,
            long submitted) {
        this.id = id;
        this.options = options;
        this.invocation = invocation;
        this.caller = caller;
        this.log = log;
        output = new JobOutput(options, invocation.terminal(), caller, log);
        // Arguments may be secret, and every member sees this. They travel only to the job's own nodes.
        String command = Text.printable(options.command.get(0));
        summary = new JobSummary(
                id,
                "waiting",
                options.ranks == null ? 0 : options.ranks.min(),
                submitter,
                invocation.environment().getOrDefault("USER", System.getProperty("user.name")),
                command.substring(0, Math.min(command.length(), MAX_COMMAND_SHOWN)),
                null,
                null,
                List.of(),
                null,
                null,
                submitted,
                null,
                null);
    }

    public JobSummary summary() {
        return summary;
    }

    /** The first request to stop decides the outcome. */
    public synchronized void stop(Outcome outcome) {
        if (stop != null) return;
        stop = outcome;
        post(new JobEvent.Stop(outcome));
    }

    /** What the lost attempt wrote is no edit of the user's. */
    void restartClock() {
        editsCountFrom = Moment.now();
    }

    Optional<Outcome> stopRequest() {
        return Optional.ofNullable(stop);
    }

    void post(JobEvent event) {
        if (!(event instanceof JobEvent.PoolChanged) || !poolChanged.getAndSet(true)) inbox.add(event);
    }

    /** Null if nothing comes by {@code deadline}, on the clock of {@link Uptime}. */
    @Nullable
    JobEvent next(long deadline) throws InterruptedException {
        JobEvent event = inbox.poll(Math.max(0, deadline - Uptime.millis()), TimeUnit.MILLISECONDS);
        if (event instanceof JobEvent.PoolChanged) poolChanged.set(false);
        return event;
    }

    void markWaiting(int ranks, @Nullable String reason) {
        JobSummary was = summary;
        summary = new JobSummary(
                id,
                "waiting",
                ranks,
                was.submitter(),
                was.user(),
                was.command(),
                null,
                was.hostfile(),
                List.of(),
                reason,
                null,
                was.submitted(),
                null,
                null);
    }

    void markRunning(int ranks, @Nullable String hostfile, List<JobSummary.Place> places) {
        JobSummary was = summary;
        long started = Objects.requireNonNullElseGet(was.started(), System::currentTimeMillis);
        summary = new JobSummary(
                id,
                "running",
                ranks,
                was.submitter(),
                was.user(),
                was.command(),
                null,
                hostfile,
                places,
                null,
                null,
                was.submitted(),
                started,
                null);
    }

    void markEnded(Outcome outcome) {
        summary = ended(summary, outcome);
    }

    static JobSummary ended(JobSummary was, Outcome outcome) {
        return new JobSummary(
                was.id(),
                outcome.state(),
                was.n(),
                was.submitter(),
                was.user(),
                was.command(),
                outcome.status(),
                was.hostfile(),
                was.nodes(),
                null,
                outcome.failure(),
                was.submitted(),
                was.started(),
                System.currentTimeMillis());
    }
}
