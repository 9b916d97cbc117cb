package potluck.coordinator;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.output.JobLog;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.Roster;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.protocol.FrameStream;
import potluck.protocol.local.JobSummary;

/** Answers the commands that ask about or wait for jobs, this node's or the pool's. */
public final class JobQueries {
    private static final Duration PEER_TIMEOUT = Duration.ofMillis(1500);

    /** A job, and the node whose it is. {@code isShown} if that is another, which lets this one look into it. */
    public record Found(NodeId node, JobSummary summary, boolean isShown) {}

    private final Roster roster;
    private final JobRecords records;
    private final Jobs own;
    final JobsElsewhere elsewhere;
    private final Function<Set<NodeId>, List<Found>> ofAbsent;
    private final PolicyStore policy;
    private final Function<RecentJobs.Period, Map<NodeId, RecentJobs.Recent>> jobsOfAll;
    private volatile Map<JobId, Found> latelyShown = Map.of();

    /** {@code ofAbsent} gives the jobs that have slots here, of all nodes but those that it is told have answered. */
    public JobQueries(
            Roster roster,
            PolicyStore policy,
            Jobs own,
            JobRecords records,
            Membership membership,
            JobsElsewhere elsewhere,
            Function<Set<NodeId>, List<Found>> ofAbsent) {
        this.elsewhere = elsewhere;
        this.ofAbsent = ofAbsent;
        this.policy = policy;
        jobsOfAll = membership.questions().offer(RecentJobs.LIST, PEER_TIMEOUT);
        this.roster = roster;
        this.records = records;
        this.own = own;
    }

    Map<NodeId, RecentJobs.Recent> recent(RecentJobs.Period period) {
        Map<NodeId, RecentJobs.Recent> answers = jobsOfAll.apply(period);
        latelyShown = found(answers)
                .filter(Found::isShown)
                .collect(Collectors.toMap(job -> job.summary().id(), job -> job, (one, other) -> one));
        return answers;
    }

    /** The jobs of others that were shown to this node at the dashboard's last look. */
    public Map<JobId, Found> latelyShown() {
        return latelyShown;
    }

    /** The pool's unfinished jobs, and with {@code all} this node's finished ones; the oldest first. */
    public List<JobSummary> list(boolean all) {
        return Stream.concat(
                        ofThePool().map(Found::summary).filter(job -> !job.hasEnded()),
                        all ? records.all().stream() : Stream.of())
                .collect(Collectors.toMap(JobSummary::id, summary -> summary, (earlier, later) -> later))
                .values()
                .stream()
                .sorted(Comparator.comparingLong(JobSummary::submitted).thenComparing(JobSummary::id))
                .toList();
    }

    /** The unfinished ones, and those that are shown to this node. */
    Stream<Found> ofThePool() {
        Map<NodeId, RecentJobs.Recent> answers = jobsOfAll.apply(new RecentJobs.Period(0));
        Map<JobId, Found> jobs = new LinkedHashMap<>();
        ofAbsent.apply(answers.keySet()).forEach(job -> jobs.put(job.summary().id(), job));
        found(answers).forEach(job -> jobs.put(job.summary().id(), job));
        elsewhere
                .summaries()
                .forEach(job -> jobs.put(job.id(), new Found(roster.self().id(), job, false)));
        return jobs.values().stream()
                .filter(job -> job.isShown() || !job.summary().hasEnded());
    }

    private Stream<Found> found(Map<NodeId, RecentJobs.Recent> answers) {
        return answers.entrySet().stream().flatMap(answer -> {
            Set<JobId> shown = answer.getValue().shown().stream()
                    .filter(showing -> roster.isOther(answer.getKey())
                            && showing.isFor(roster.self().id(), policy.current()))
                    .map(Showings.Showing::job)
                    .collect(Collectors.toSet());
            return Stream.concat(answer.getValue().jobs().stream(), answer.getValue().endedAndShown().stream())
                    .map(summary -> new Found(answer.getKey(), summary, shown.contains(summary.id())));
        });
    }

    /** Finished or not. */
    public List<JobSummary> ofThisNode() {
        // A job gets its record before it leaves the unfinished, so this order misses none.
        Map<JobId, JobSummary> jobs = new LinkedHashMap<>();
        own.summaries().forEach(job -> jobs.put(job.id(), job));
        elsewhere.summaries().forEach(job -> jobs.put(job.id(), job));
        records.all().forEach(job -> jobs.put(job.id(), job));
        return List.copyOf(jobs.values());
    }

    /** The latest of this node's. */
    public Optional<JobSummary> named(String name) {
        return ofThisNode().stream()
                .filter(job -> name.equals(job.name()))
                .reduce((one, other) -> other.submitted() >= one.submitted() ? other : one);
    }

    public Found find(String prefix) {
        return findAll(List.of(prefix), false).get(0);
    }

    /** Each job once. The pool is asked only once, and not for whole ids of this node's. */
    List<Found> findAll(List<String> prefixes, boolean skipsUnknown) {
        NavigableMap<String, Found> all = new TreeMap<>();
        ofThisNode()
                .forEach(
                        job -> all.put(job.id().value(), new Found(roster.self().id(), job, false)));
        if (!all.keySet().containsAll(prefixes))
            ofThePool().forEach(job -> all.putIfAbsent(job.summary().id().value(), job));
        return prefixes.stream()
                .filter(prefix -> !skipsUnknown || all.containsKey(prefix))
                .map(prefix ->
                        only(prefix, all.subMap(prefix, prefix.isEmpty() ? prefix : prefix + Character.MAX_VALUE)))
                .distinct()
                .toList();
    }

    private static Found only(String prefix, Map<String, Found> matches) {
        if (matches.isEmpty()) {
            throw Failure.cannot(
                            "there is no job " + prefix,
                            "no unfinished job of the pool, and no finished job of this node, has such an id",
                            "see `potluck jobs --all`")
                    .exception();
        }
        if (matches.size() > 1)
            throw Failure.usage(
                            prefix + " could be several jobs",
                            "it is the beginning of " + matches.keySet(),
                            "give more of the id")
                    .exception();
        return matches.values().iterator().next();
    }

    public JobSummary findOwn(String prefix) {
        Found found = find(prefix);
        if (found.node().equals(roster.self().id())) return found.summary();
        String submitter = found.summary().submitter();
        throw Failure.cannot(
                        "job " + found.summary().id() + " is not this node's",
                        "its output and status stay on " + submitter,
                        "run this command on " + submitter + "; `potluck show "
                                + found.summary().id() + "` there lets the staff use logs, why and ranks")
                .exception();
    }

    public JobSummary describe(String prefix) {
        return find(prefix).summary();
    }

    public CompletableFuture<JobSummary> whenEnded(String prefix) {
        JobId id = findOwn(prefix).id();
        return own.find(id)
                .map(Job::ended)
                .or(() -> elsewhere.whenEnded(id))
                .orElseGet(() -> CompletableFuture.completedFuture(findOwn(id.value())));
    }

    public JobSummary signal(String prefix, int number) {
        JobSummary summary = findOwn(prefix);
        Job job = own.find(summary.id())
                .filter(any -> summary.state().equals("running"))
                .orElseThrow(() -> Failure.cannot(
                                "cannot signal job " + summary.id(),
                                "it is " + summary.state() + ", so it has no ranks now",
                                "see `potluck why " + summary.id() + "`")
                        .exception());
        job.signal(number);
        return summary;
    }

    /** For {@code why}: where files of the job are that the user's directory lacks. */
    public List<String> notesOnFiles(JobId job) {
        Path replaced = records.replaced(job);
        Stream<String> originals = SystemFiles.list(replaced).isEmpty()
                ? Stream.of()
                : Stream.of(Text.printable(
                        "The originals of the files that ranks on other nodes replaced or deleted are in "
                                + RawPaths.text(replaced) + "/"));
        return Stream.concat(originals, LateResults.notes(records.directory(job)).stream())
                .toList();
    }

    public void replay(String prefix, boolean follow, FrameStream out) throws IOException, InterruptedException {
        JobId id = findOwn(prefix).id();
        Job job = own.find(id).orElse(null);
        if (job == null) new JobLog(records.directory(id)).replay(out, false);
        else job.log().replay(out, follow);
    }
}
