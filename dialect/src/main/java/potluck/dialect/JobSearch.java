package potluck.dialect;

import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.core.array.TaskCounts;
import potluck.platform.Lazy;
import potluck.platform.state.Home;
import potluck.protocol.local.JobSummary;

/** Finds the jobs that one of Slurm's commands names, by their ids and by the options {@code --user}, {@code --me}, {@code --name} and {@code --nodelist}. */
final class JobSearch {
    private static final Pattern ID = Pattern.compile("([\\da-f]+)(?:_(\\d+|\\[[-\\d,:%]+]))?");
    private static final Outcome NEVER_RAN = Outcome.cancelled("its array has ended");

    private final SlurmQuery query;
    private final Set<String> wholeJobs = new HashSet<>();
    private final Map<String, BitSet> someTasks = new HashMap<>();
    private final Set<String> found = new HashSet<>();
    private final boolean namesJobs;

    /** With no {@code ids}, any will do. Throws {@link BadOption}. */
    JobSearch(SlurmQuery query, List<String> ids) {
        this.query = query;
        namesJobs = !ids.isEmpty();
        if (!query.pool.knowsAllJobs() && ids.size() != 1) throw onlyItself();
        for (String id : ids) {
            Matcher parts = ID.matcher(id);
            if (!parts.matches())
                throw BadOption.wrong("Invalid job id: " + id, "name a job as in 48213907, or a task as in 48213907_4");
            if (parts.group(2) == null) wholeJobs.add(id);
            else
                someTasks
                        .computeIfAbsent(parts.group(1), any -> new BitSet())
                        .or(TaskList.parse(parts.group(2)).numbers());
        }
    }

    boolean namesJobs() {
        return namesJobs;
    }

    /** Whether the command means all of that job, and not only some tasks of it. */
    boolean namesWhole(SlurmJob job) {
        return !namesJobs || wholeJobs.contains(job.summary().id().value());
    }

    /** After a search: the ids that no job has, finished or not. */
    List<String> unknownIds() {
        return Stream.concat(wholeJobs.stream(), someTasks.keySet().stream())
                .filter(id -> !found.contains(id))
                .sorted()
                .toList();
    }

    /** This node's, the oldest first. Of those that have ended, only the ones that did so after {@code endedAfter}. */
    List<SlurmJob> own(long endedAfter) {
        List<SlurmJob> own = search(query.pool.ownJobs(), true, endedAfter);
        if (!query.pool.knowsAllJobs() && !unknownIds().isEmpty()) throw onlyItself();
        return own;
    }

    private static BadOption onlyItself() {
        return BadOption.unmet(
                "on a job's nodes, Slurm's commands know only that job",
                "name it with $SLURM_JOB_ID, or run this command on the machine that submitted it");
    }

    /** The same, and then other nodes' unfinished ones. They are asked only if that can add any. */
    List<SlurmJob> all(long endedAfter) {
        List<SlurmJob> own = own(endedAfter);
        boolean onlyOwn = query.has("--me")
                || (namesJobs && unknownIds().isEmpty())
                || query.list("--user")
                        .filter(users -> users.stream().noneMatch(user -> user.contains("@")))
                        .isPresent();
        return onlyOwn
                ? own
                : Stream.concat(own.stream(), search(query.pool.othersJobs(), false, endedAfter).stream())
                        .toList();
    }

    private List<SlurmJob> search(List<JobSummary> summaries, boolean areOwn, long endedAfter) {
        summaries.forEach(summary -> found.add(summary.id().value()));
        boolean mayNameTask = !unknownIds().isEmpty();
        return summaries.stream()
                .filter(job -> Objects.requireNonNullElse(job.ended(), Long.MAX_VALUE) >= endedAfter)
                .filter(job -> isNamed(job) || (mayNameTask && job.tasks() != null))
                .sorted(Comparator.comparingLong(JobSummary::submitted))
                .flatMap(job -> partsOf(whole(job, areOwn), endedAfter))
                .filter(filter())
                .toList();
    }

    private boolean isNamed(JobSummary job) {
        return !namesJobs
                || wholeJobs.contains(job.id().value())
                || someTasks.containsKey(job.id().value());
    }

    private Predicate<SlurmJob> filter() {
        Optional<List<String>> users = query.list("--user");
        Optional<List<String>> names = query.list("--name");
        Optional<List<String>> nodes = query.value("--nodelist").map(HostLists::expand);
        // A number is a user's id, which means something only on this machine.
        return job -> users.map(list -> list.stream()
                                .anyMatch(user -> user.equals(job.user())
                                        || (job.isOwn() && user.equals(String.valueOf(Home.uid())))))
                        .orElse(true)
                && names.map(list -> list.contains(job.name())).orElse(true)
                && nodes.map(list -> job.nodeNames().stream().anyMatch(list::contains))
                        .orElse(true);
    }

    private SlurmJob whole(JobSummary job, boolean isOwn) {
        Integer status = job.exitCode();
        SlurmPool.TaskRun run = new SlurmPool.TaskRun(
                SlurmPool.WHOLE_JOB,
                job.attempt(),
                job.nodes(),
                job.state().equals("waiting") ? null : job.started(),
                job.ended(),
                status == null ? null : new Outcome(job.state(), status, job.failure()));
        return new SlurmJob(
                query.pool,
                query.times,
                job,
                isOwn,
                Lazy.of(() -> isOwn ? query.pool.terms(job.id()) : Optional.empty()),
                run,
                null);
    }

    private Stream<SlurmJob> partsOf(SlurmJob job, long endedAfter) {
        JobSummary summary = job.summary();
        Optional<String> list =
                summary.tasks() == null ? Optional.empty() : job.terms().get().map(JobTerms::tasks);
        if (list.isEmpty() && !namesWhole(job) && isNamed(summary))
            throw BadOption.unmet(
                    "job " + summary.id() + " is not a batch array of this node's", "name it without a task's number");
        if (list.isEmpty()) return namesWhole(job) ? Stream.of(job) : Stream.of();
        Optional<SlurmPool.OpenTasks> open = query.pool.openTasks(summary.id());
        boolean skipsEnded = open.isPresent() && endedAfter == Long.MAX_VALUE;
        TaskCounts counts = Objects.requireNonNull(summary.tasks());
        if (!skipsEnded && counts.total() - counts.waiting() > Listing.MAX_ROWS) throw Listing.tooLong();
        List<SlurmPool.TaskRun> ended = skipsEnded ? List.of() : query.pool.endedTasks(summary.id());
        BitSet unstarted = open.map(SlurmPool.OpenTasks::waiting)
                .orElseGet(() -> TaskList.parse(list.get()).numbers());
        ended.forEach(task -> unstarted.clear(task.task()));
        BitSet named = someTasks.getOrDefault(summary.id().value(), new BitSet());
        if (!namesWhole(job)) unstarted.and(named);
        Stream<SlurmJob> started = Stream.concat(
                        ended.stream(), open.stream().flatMap(tasks -> tasks.running().stream()))
                .filter(task -> Objects.requireNonNullElse(task.ended(), Long.MAX_VALUE) >= endedAfter)
                .sorted(Comparator.comparingInt(SlurmPool.TaskRun::task))
                .map(task -> job.part(task, null))
                .filter(task -> namesWhole(job) || named.get(task.run().task()) || isNamedByOwnId(task));
        if (unstarted.isEmpty()) return started;
        SlurmJob rest = job.part(notStarted(summary, SlurmPool.WHOLE_JOB), unstarted);
        return Stream.concat(
                started, !namesWhole(job) && unstarted.cardinality() == 1 ? oneByOne(rest) : Stream.of(rest));
    }

    private boolean isNamedByOwnId(SlurmJob task) {
        String id = task.rawId();
        if (wholeJobs.contains(id)) found.add(id);
        return wholeJobs.contains(id);
    }

    private static SlurmPool.TaskRun notStarted(JobSummary array, int task) {
        return new SlurmPool.TaskRun(task, 0, List.of(), null, array.ended(), array.hasEnded() ? NEVER_RAN : null);
    }

    /** One for each of its tasks, if it stands for several. */
    static Stream<SlurmJob> oneByOne(SlurmJob job) {
        BitSet tasks = job.unstarted();
        if (tasks != null && tasks.cardinality() > Listing.MAX_ROWS) throw Listing.tooLong();
        return tasks == null
                ? Stream.of(job)
                : tasks.stream().mapToObj(task -> job.part(notStarted(job.summary(), task), null));
    }
}
