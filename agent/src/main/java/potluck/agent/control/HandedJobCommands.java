package potluck.agent.control;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import potluck.coordinator.JobQueries;
import potluck.coordinator.output.Caller;
import potluck.coordinator.watch.JobView;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.handover.link.Wire;
import potluck.handover.submitter.HandedJobs;
import potluck.handover.submitter.Handing;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Resources;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.Request;
import potluck.protocol.spec.JobSpec;
import potluck.share.serving.Asker;

/** The commands that hand a job over, or concern one that has been. */
public final class HandedJobCommands {
    private static final int MAX_PAGE_BYTES = 64 << 20;

    private final Scheduler scheduler;
    private final JobQueries queries;
    private final HandedJobs handed;
    private final Handing handing;

    public HandedJobCommands(Scheduler scheduler, JobQueries queries, HandedJobs handed, Handing handing) {
        this.scheduler = scheduler;
        this.queries = queries;
        this.handed = handed;
        this.handing = handing;
    }

    /** Returns when this machine may go. Only with {@code hasTerminal} is its user asked anything. */
    JobId hand(JobSpec spec, String node, boolean hasTerminal, Connection command) throws IOException {
        Handing.Draft draft =
                handing.draft(spec, node, prompt -> hasTerminal ? ask(prompt, command) : Asker.Answer.NONE);
        Resources connections = new Resources();
        CompletableFuture<JobId> done = scheduler.call(() -> handing.send(draft, connections, line -> {
            if (!spec.streams().quiet()) command.say(line);
        }));
        if (!command.await(done, () -> {})) connections.close();
        try {
            return done.join();
        } catch (CompletionException e) {
            throw Causes.asFailure("cannot hand the job over", e).exception();
        }
    }

    private static Asker.Answer ask(String prompt, Connection command) throws IOException {
        command.frames().write(LocalSocket.QUESTION, prompt);
        Frame answer = command.frames().read();
        if (answer.kind() != LocalSocket.ANSWER)
            throw Objects.requireNonNull(Outcome.cancelled("it was interrupted").failure())
                    .exception();
        return Caller.answerIn(answer.text());
    }

    /** Fails if a job of this node would wait for one that is elsewhere. */
    void checkDependencies(JobSpec spec) {
        for (String prefix : spec.start().jobs())
            handed.find(prefix).ifPresent(job -> {
                throw Failure.cannot(
                                "cannot wait for job " + job,
                                "it has been handed to " + handed.takerOf(job),
                                "add --hand-to " + handed.takerOf(job) + ", or submit this job when that has ended")
                        .exception();
            });
    }

    CompletableFuture<JobSummary> whenEnded(JobId job) {
        return queries.whenEnded(job.value());
    }

    List<String> fetch(String prefix) throws IOException {
        JobSummary job = queries.findOwn(prefix);
        if (handed.find(job.id().value()).isEmpty())
            return List.of("There is nothing to fetch, since the files of job " + job.id() + " are here.");
        return handed.fetch(job.id());
    }

    /** What the deputy sees of the job, if it has been handed over and can be asked. */
    Optional<JobView> page(JobId job, Duration timeout) {
        if (!handed.isUnderWay(job)) return Optional.empty();
        CompletableFuture<List<JobView>> answer = scheduler.call(() -> {
            try (Wire wire = ask(job, new Request.ShowPage(job))) {
                ByteArrayOutputStream json = new ByteArrayOutputStream();
                for (Frame frame = wire.frames().read();
                        frame.kind() != LocalSocket.EXIT && json.size() < MAX_PAGE_BYTES;
                        frame = wire.frames().read()) {
                    if (frame.kind() == LocalSocket.RESULT) json.write(frame.payload());
                }
                return List.of(Json.read(json.toByteArray(), JobView[].class));
            } catch (IOException | FailureException e) {
                return List.of();
            }
        });
        return Futures.within(timeout, answer).flatMap(views -> views.stream().findFirst());
    }

    private Wire ask(JobId job, Request request) throws IOException {
        Wire wire = handed.openCommand(job);
        try {
            wire.frames().write(LocalSocket.VERSION, LocalSocket.CURRENT_VERSION);
            wire.frames().write(LocalSocket.REQUEST, Json.write(request));
            return wire;
        } catch (IOException e) {
            wire.close();
            throw e;
        }
    }

    private static Optional<String> jobOf(Request request) {
        if (request instanceof Request.Logs logs) return Optional.of(logs.job());
        if (request instanceof Request.ListRanks ranks) return Optional.of(ranks.job());
        if (request instanceof Request.ListProfiles profiles) return Optional.of(profiles.job());
        if (request instanceof Request.SendSignal signal) return Optional.of(signal.job());
        if (request instanceof Request.Exec exec) return Optional.of(exec.job());
        return request instanceof Request.Show show && show.command() == Invocation.Verb.WHY
                ? Optional.of(show.job())
                : Optional.empty();
    }

    /** Empty unless the job's deputy is to answer. This node can say by itself why a job that it cannot ask about has not ended. */
    Optional<CompletableFuture<Integer>> relay(Request request, Connection command) {
        return jobOf(request)
                .filter(prefix -> handed.find(prefix).isPresent())
                .map(prefix -> queries.findOwn(prefix).id())
                .filter(job -> !(request instanceof Request.Show) || handed.isUnderWay(job))
                .map(job -> scheduler.call(() -> {
                    try (Wire wire = ask(job, request)) {
                        return JobInsight.relay(command, wire.frames(), wire);
                    } catch (IOException e) {
                        throw handed.outOfReach(job, e).exception();
                    }
                }));
    }
}
