package potluck.coordinator;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.platform.time.Clock;
import potluck.protocol.local.JobSummary;

/** Follows the whole pool's jobs for the dashboard, and answers every node that asks for this node's jobs. */
public final class RecentJobs {

    private static final Duration FIRST_LOOK = Duration.ofHours(1);

    // A job's record is kept some time after the end that it states.
    private static final Duration OVERLAP = Duration.ofMinutes(1);
    private static final int MAX_ENDED = 50;

    /**
     * What the members said.
     *
     * @param jobs the unfinished ones, and at least those that ended since the last look, the oldest first. Their
     *     times are by this node's clock.
     * @param silent the names of the members that did not answer, whose jobs are missing
     * @param own those that this node has submitted
     * @param shown those of other nodes that this one may look into
     */
    public record Look(List<JobSummary> jobs, Set<String> silent, Set<JobId> own, Set<JobId> shown) {}

    record Period(long endedWithinMillis) {}

    /** {@code now} is by the clock that timed the jobs. */
    record Recent(List<JobSummary> jobs, long now, List<Showings.Showing> shown, List<JobSummary> endedAndShown) {}

    static final Messenger.Question<Period, Recent> LIST = new Messenger.Question<>("jobs", Period.class, Recent.class);

    private final Clock clock;
    private final Roster roster;
    private final JobQueries queries;
    private final Showings showings;
    private final Map<NodeId, Long> answeredAtMillis = new HashMap<>();
    private final Map<NodeId, PeerTimes> times = new HashMap<>();

    public RecentJobs(Clock clock, Roster roster, Messenger messenger, JobQueries queries, Showings showings) {
        this.showings = showings;
        this.queries = queries;
        this.clock = clock;
        this.roster = roster;

        messenger.answer(LIST, (from, period) -> answer(period));
    }

    private Recent answer(Period period) {
        long now = clock.wallMillis();
        List<JobSummary> jobs = queries.ofThisNode();
        Stream<JobSummary> ended = jobs.stream()
                .filter(job -> job.hasEnded() && Math.max(0, now - endOf(job)) < period.endedWithinMillis())
                .sorted(Comparator.comparingLong(RecentJobs::endOf).reversed())
                .limit(MAX_ENDED)
                .map(job -> forAll(job, time -> time));
        List<Showings.Showing> shown = showings.all();
        Set<JobId> shownIds = shown.stream().map(Showings.Showing::job).collect(Collectors.toSet());
        return new Recent(
                Stream.concat(jobs.stream().filter(job -> !job.hasEnded()), ended)
                        .toList(),
                now,
                shown,
                jobs.stream()
                        .filter(job -> job.hasEnded() && shownIds.contains(job.id()))
                        .map(job -> forAll(job, time -> time))
                        .toList());
    }

    /** Blocks while a member is silent. */
    public synchronized Look look() {
        List<NodeInfo> others = roster.others();
        long askedAt = clock.millis();
        answeredAtMillis.keySet().retainAll(others.stream().map(NodeInfo::id).toList());
        times.keySet().retainAll(answeredAtMillis.keySet());
        long unseenMillis = others.stream()
                .mapToLong(node -> askedAt - answeredAtMillis.getOrDefault(node.id(), askedAt - FIRST_LOOK.toMillis()))
                .max()
                .orElse(0);
        // In whole minutes, so that the coordinator of a large pool can give every dashboard the same answers.
        Map<NodeId, Recent> answers =
                queries.recent(new Period((unseenMillis / OVERLAP.toMillis() + 2) * OVERLAP.toMillis()));

        // Answers come soon after the question, however long a silent member made us wait.
        long askedByOurClock = clock.wallMillis() - (clock.millis() - askedAt);
        List<JobSummary> jobs = new ArrayList<>(queries.ofThisNode());
        Set<JobId> own = jobs.stream().map(JobSummary::id).collect(Collectors.toSet());
        Set<String> silent = new HashSet<>();
        for (NodeInfo node : others) {
            Recent answer = answers.get(node.id());
            if (answer == null) {
                silent.add(node.name());
                continue;
            }
            answeredAtMillis.put(node.id(), askedAt);
            PeerTimes theirs = times.computeIfAbsent(node.id(), any -> new PeerTimes());
            theirs.answered(answer.now(), askedByOurClock);
            for (JobSummary job : answer.jobs()) jobs.add(forAll(job, theirs::ours));
        }
        jobs.sort(Comparator.comparingLong(JobSummary::submitted).thenComparing(JobSummary::id));
        return new Look(jobs, silent, own, queries.latelyShown().keySet());
    }

    private static long endOf(JobSummary job) {
        return Objects.requireNonNullElse(job.ended(), job.submitted());
    }

    /** Leaves out the failure, whose words may quote the job's arguments and files. */
    private static JobSummary forAll(JobSummary job, LongUnaryOperator time) {
        Long started = job.started();
        return new JobSummary(
                job.id(),
                job.state(),
                job.n(),
                job.submitter(),
                job.user(),
                job.command(),
                job.exitCode(),
                null,
                job.nodes(),
                job.network(),
                job.reason(),
                null,
                time.applyAsLong(job.submitted()),
                started == null ? null : time.applyAsLong(started),
                job.hasEnded() ? time.applyAsLong(endOf(job)) : null,
                job.name(),
                job.attempt(),
                job.tasks());
    }
}
