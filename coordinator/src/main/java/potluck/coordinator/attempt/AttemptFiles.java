package potluck.coordinator.attempt;

import java.io.Closeable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import potluck.coordinator.output.Caller;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.Failure;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Attempt;
import potluck.core.workspace.Question;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Lazy;
import potluck.platform.Resources;
import potluck.platform.lasting.LastingMap;
import potluck.platform.time.Clock;
import potluck.share.content.ResultPlaces;
import potluck.share.serving.Asker;
import potluck.share.serving.JobRights;
import potluck.share.serving.ServedFiles;

/** The user's files as all the workers of one attempt have them, and the way from their ranks to the user. Any thread may call it. */
final class AttemptFiles implements Closeable {
    // An order to end is on its way by then, on the same circuit as the refusal.
    private static final Duration ENDING = Duration.ofMillis(200);

    private final Clock clock;
    private final JobContext job;
    private final Workspaces workspaces;
    private final ResultPlaces places;
    private final Lazy<ServedFiles> served;
    private final Resources notes = new Resources();
    private volatile long stoppedAtMillis = -1;

    AttemptFiles(Clock clock, JobContext job, Workspaces workspaces, Attempt attempt, Workspaces.Destination results) {
        this.clock = clock;
        this.job = job;
        this.workspaces = workspaces;
        places = new ResultPlaces(attempt.job(), attempt.number(), results.directory(), results.replaced());
        served = Lazy.of(() -> new ServedFiles(
                rights(), places, startsAfresh(), notes.add(job.kept().changes(attempt))));
    }

    /** If not, its files are a checkpoint, or hold what finished tasks have written. */
    boolean startsAfresh() {
        return job.spec().times().warning() == null && !job.spec().start().isArray();
    }

    /** Blocks. An attempt that ended with its agent has had no chance to put the files back. */
    void undoEarlier() {
        if (!startsAfresh() || !ServedFiles.hasEarlierChanges(places)) return;
        var earlier = new ResultPlaces(places.job(), places.attempt() - 1, places.cwd(), places.replaced());
        new ServedFiles(rights(), earlier, true, LastingMap.none()).restore().forEach(job.output()::warn);
    }

    JobRights rights() {
        return job.source().rights(workspaces, job.kept()::rights);
    }

    ServedFiles served() {
        return served.get();
    }

    @Override
    public void close() {
        notes.close();
    }

    /** Empty if no worker has had them. */
    Optional<ServedFiles> ifServed() {
        return served.ifMade();
    }

    /** {@code steps} gives those that run on the mount of {@code node}. */
    Asker askerFor(NodeInfo node, WorkerQuestions worker, Supplier<List<StepRunner>> steps) {
        return new Asker() {
            @Override
            public Answer ask(Question question, long thread) {
                int rank = worker.rankOf(thread);
                String home = rights().permissions().home();
                QuestionWords words = new QuestionWords(
                        question, (rank < 0 ? "a rank" : "rank " + rank) + " on " + node.name(), home);
                Optional<Caller> user = question.offer() == null ? Optional.empty() : userOf(steps.get());
                Answer answer = user.map(caller -> caller.ask(words.prompt())).orElse(Answer.NONE);
                if (answer == Answer.NONE) stop(words.failure(user.isPresent()));
                return answer;
            }

            @Override
            public void warn(String line) {
                job.output().warnOnce(line);
            }

            @Override
            public void stop(Failure failure) {
                AttemptFiles.this.stop(failure, steps.get());
            }
        };
    }

    private boolean isShell() {
        JobRequest request = job.source().request();
        return request.role() == JobRequest.Role.SLOTS && request.script() == null;
    }

    /** The command of {@code alloc} has the terminal for its shell, so only a step's own can ask there. */
    private Optional<Caller> userOf(List<StepRunner> steps) {
        List<JobContext> running = steps.stream()
                .filter(step -> !step.isEnding())
                .map(StepRunner::context)
                .toList();
        return Stream.concat(running.stream(), running.isEmpty() || isShell() ? Stream.of() : Stream.of(job))
                .filter(each -> each.caller().isThere() && each.spec().origin().terminal())
                .map(JobContext::caller)
                .findFirst();
    }

    private void stop(Failure failure, List<StepRunner> steps) {
        var stop = new AllocationEvent.Stop(Outcome.failed(failure), 0);
        if (isShell()) steps.forEach(step -> step.context().events().accept(stop));
        else job.events().accept(stop);
        if (stoppedAtMillis < 0 || steps.stream().anyMatch(step -> isShell() && !step.isEnding()))
            stoppedAtMillis = clock.millis();
        LockSupport.parkNanos(
                ENDING.minusMillis(clock.millis() - stoppedAtMillis).toNanos());
    }
}
