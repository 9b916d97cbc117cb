package potluck.coordinator;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.JobRequest;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.protocol.local.JobSummary;
import potluck.protocol.spec.JobSpec;

/** The jobs that one job must wait for. They all exist before it does, so no two can wait for each other by this alone. */
final class Dependencies {
    private enum Condition {
        SUCCESS("succeed"),
        END("end"),
        FAILURE("fail"),
        START("start");

        final String verb;

        Condition(String verb) {
            this.verb = verb;
        }
    }

    /** {@code job} is null if it has ended already. */
    private record Dependency(
            Condition condition,
            JobSummary summary,
            @Nullable Job job) {
        /** Gives why the waiting job must not run, if it must not. */
        CompletableFuture<Optional<Failure>> decision() {
            if (job == null) return CompletableFuture.completedFuture(refusalAfter(summary));
            CompletableFuture<Optional<Failure>> atEnd = job.ended().thenApply(this::refusalAfter);
            return condition == Condition.START
                    ? job.started().thenApply(any -> Optional.<Failure>empty()).applyToEither(atEnd, each -> each)
                    : atEnd;
        }

        private Optional<Failure> refusalAfter(JobSummary ended) {
            boolean succeeded = Objects.equals(ended.exitCode(), 0);
            if (condition != (succeeded ? Condition.FAILURE : Condition.SUCCESS)) return Optional.empty();
            return Optional.of(Failure.cannot(
                    Outcome.DID_NOT_RUN,
                    "it was to wait for job " + ended.id() + " to " + condition.verb + ", and that "
                            + (succeeded
                                    ? "succeeded"
                                    : ended.state().equals("cancelled")
                                            ? "was cancelled"
                                            : "failed with status " + ended.exitCode()),
                    "see `potluck why " + ended.id() + "`"));
        }
    }

    private final List<Dependency> all = new ArrayList<>();

    /** Fails if one of them is not among this node's jobs. */
    Dependencies(JobRequest request, Collection<Job> unfinished, List<JobSummary> finished) {
        JobSpec.Start start = request.spec().start();
        Map<JobId, Job> jobs = unfinished.stream()
                .collect(Collectors.toMap(job -> job.request().id(), job -> job));
        Map<JobId, JobSummary> known = new TreeMap<>();
        Stream.concat(unfinished.stream().map(Job::summary), finished.stream())
                .forEach(summary -> known.put(summary.id(), summary));
        BiConsumer<Condition, List<String>> add = (condition, names) -> names.stream()
                .map(name -> find(name, known.values()))
                .forEach(found -> all.add(new Dependency(condition, found, jobs.get(found.id()))));
        add.accept(Condition.SUCCESS, start.after());
        add.accept(Condition.END, start.afterAny());
        add.accept(Condition.FAILURE, start.afterFailure());
        add.accept(Condition.START, start.afterStart());
        unfinished.stream()
                .filter(job -> start.singleton() && Objects.equals(job.request().name(), request.name()))
                .forEach(job -> all.add(new Dependency(Condition.END, job.summary(), job)));
    }

    private static JobSummary find(String prefix, Collection<JobSummary> known) {
        List<JobSummary> found = known.stream()
                .filter(job -> !prefix.isEmpty() && job.id().value().startsWith(prefix))
                .toList();
        if (found.size() == 1) return found.get(0);
        throw (found.isEmpty()
                        ? Failure.cannot(
                                "cannot wait for job '" + prefix + "'",
                                "no job of this node has such an id",
                                "see `potluck jobs --all`")
                        : Failure.usage(
                                prefix + " could be several jobs",
                                "it is the beginning of "
                                        + found.stream().map(JobSummary::id).toList(),
                                "give more of the id"))
                .exception();
    }

    /** Those that must end first, and have not. */
    List<Job> unfinished() {
        return all.stream()
                .filter(each -> each.condition() != Condition.START)
                .flatMap(each -> Stream.ofNullable(each.job()))
                .toList();
    }

    /** Fails if this job waits for the end of {@code script}, which in turn waits for this one. */
    void refuseCycleThrough(JobId script) {
        Set<Job> seen = new HashSet<>();
        for (Deque<Job> next = new ArrayDeque<>(unfinished()); !next.isEmpty(); ) {
            Job job = next.pop();
            if (job.request().id().equals(script))
                throw Failure.cannot(
                                "the job could never start",
                                "it waits for job " + script + " to end, whose script waits for it",
                                "submit it with --detach, or with `potluck batch`")
                        .exception();
            if (seen.add(job)) next.addAll(job.awaited());
        }
    }

    /** As {@code why} says it. */
    String describe() {
        return JobSummary.STARTS_WHEN
                + all.stream()
                        .map(each -> "job " + each.summary().id() + " " + each.condition().verb + "s")
                        .collect(Collectors.joining(" and "));
    }

    /** Completes as soon as it is known whether the job may run. Gives why not. */
    CompletableFuture<Optional<Failure>> decision() {
        CompletableFuture<Optional<Failure>> decision = new CompletableFuture<>();
        var unused = CompletableFuture.allOf(all.stream()
                        .map(each -> each.decision()
                                .thenAccept(refusal -> refusal.ifPresent(any -> decision.complete(refusal))))
                        .toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> decision.complete(Optional.empty()));
        return decision;
    }
}
