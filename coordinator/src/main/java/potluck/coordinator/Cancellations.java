package potluck.coordinator;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.JobQueries.Found;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.allocation.Outcome;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.Roster;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.JobSummary;

/** Ends jobs: this node's own, and for the staff anybody's. */
public final class Cancellations {
    private static final Duration PEER_TIMEOUT = Duration.ofMillis(4500);
    private static final Duration ENDING = Duration.ofSeconds(10);

    private record Order(List<JobId> jobs) {}

    private static final Messenger.Question<Order, Boolean> CANCEL =
            new Messenger.Question<>("cancel", Order.class, Boolean.class);

    private final Scheduler scheduler;
    private final Roster roster;
    private final PolicyStore policy;
    private final Messenger messenger;
    private final Jobs own;
    private final JobQueries queries;

    public Cancellations(
            Scheduler scheduler, Roster roster, PolicyStore policy, Messenger messenger, Jobs own, JobQueries queries) {
        this.scheduler = scheduler;
        this.roster = roster;
        this.policy = policy;
        this.messenger = messenger;
        this.own = own;
        this.queries = queries;
        messenger.answer(CANCEL, (from, order) -> {
            if (!policy.current().isStaff(from)) return false;
            stop(
                    order.jobs(),
                    from.equals(policy.current().owner())
                            ? "the pool's owner cancelled it"
                            : roster.nameOf(from) + ", of the pool's staff, cancelled it");
            return true;
        });
    }

    /** The newest first, so that none starts because an earlier one has ended. */
    private List<Job> stop(List<JobId> ids, String cause) {
        List<Job> jobs = ids.stream()
                .flatMap(id -> own.find(id).stream())
                .sorted(Comparator.comparingLong((Job job) -> job.summary().submitted())
                        .reversed())
                .toList();
        jobs.forEach(job -> job.stop(Outcome.cancelled(cause)));
        return jobs;
    }

    private boolean mayCancel(Found job) {
        return !roster.isOther(job.node())
                || policy.current().isStaff(roster.self().id());
    }

    /** The unfinished jobs that this node may end. */
    public List<JobSummary> candidates() {
        return queries.ofThePool()
                .filter(job -> !job.summary().hasEnded() && mayCancel(job))
                .map(Found::summary)
                .toList();
    }

    /**
     * Gives the jobs as they were. If one cannot be found or is not this node's to end, none is ended; but with {@code skipsUnknown}, those that have ended
     * meanwhile are left out. This node's own have ended by the time this returns, if they can.
     */
    public List<JobSummary> cancel(List<String> prefixes, boolean skipsUnknown) {
        List<Found> jobs = queries.findAll(prefixes, skipsUnknown);
        jobs.stream().filter(job -> !mayCancel(job)).findFirst().ifPresent(job -> {
            throw refusal(job.summary()).exception();
        });
        Map<NodeId, List<Found>> byNode = jobs.stream().collect(Collectors.groupingBy(Found::node));
        scheduler.map(byNode.values(), this::cancelOnOneNode).stream()
                .flatMap(Optional::stream)
                .findFirst()
                .ifPresent(failure -> {
                    throw failure.exception();
                });
        return jobs.stream().map(Found::summary).toList();
    }

    private Optional<Failure> cancelOnOneNode(List<Found> jobs) {
        List<JobId> ids = jobs.stream().map(job -> job.summary().id()).toList();
        JobSummary first = jobs.get(0).summary();
        if (!roster.isOther(jobs.get(0).node())) {
            Futures.within(
                    ENDING,
                    CompletableFuture.allOf(Stream.concat(
                                    stop(ids, "`potluck cancel` was run on " + first.submitter()).stream()
                                            .map(Job::ended),
                                    cancelElsewhere(ids))
                            .toArray(CompletableFuture<?>[]::new)));
            return Optional.empty();
        }
        Optional<Boolean> allowed = messenger.ask(jobs.get(0).node(), CANCEL, new Order(ids), PEER_TIMEOUT);
        if (allowed.isPresent()) return allowed.filter(yes -> !yes).map(no -> refusal(first));
        return Optional.of(Failure.tryAgain(
                "cannot cancel job " + first.id(),
                first.submitter() + " does not answer",
                "try again; if that node is gone, its job ends by itself"));
    }

    private Stream<CompletableFuture<JobSummary>> cancelElsewhere(List<JobId> ids) {
        return ids.stream()
                .filter(id -> queries.elsewhere.steer(id, new JobsElsewhere.Steering.Cancel()))
                .toList()
                .stream()
                .flatMap(id -> queries.elsewhere.whenEnded(id).stream());
    }

    private Failure refusal(JobSummary job) {
        boolean runsHere = job.nodes().stream()
                .anyMatch(place -> place.name().equals(roster.self().name()));
        return Failure.cannot(
                "cannot cancel job " + job.id(),
                "only its submitter, " + job.submitter() + ", or the pool's owner and staff may",
                runsHere
                        ? "to take this machine back from it, and from other people's jobs, run `potluck pause --now`"
                        : "ask one of them");
    }
}
