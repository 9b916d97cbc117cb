package potluck.coordinator;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.output.JobLog;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Membership;
import potluck.mesh.membership.Messenger;
import potluck.mesh.membership.Roster;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Futures;
import potluck.protocol.FrameStream;
import potluck.protocol.local.JobSummary;

/** Answers the commands that ask about, wait for or cancel jobs, this node's or the pool's. */
public final class JobQueries {
    private static final Duration PEER_TIMEOUT = Duration.ofMillis(1500);

    private record Cancellation(JobId job) {}

    private static final Messenger.Question<Cancellation, Boolean> CANCEL =
            new Messenger.Question<>("cancel", Cancellation.class, Boolean.class);

    /** A job, and the node whose it is. */
    private record Found(NodeId node, JobSummary summary) {}

    private final Roster roster;
    private final JobRecords records;
    private final Jobs own;
    private final Messenger messenger;
    private final Function<RecentJobs.Period, Map<NodeId, RecentJobs.Recent>> jobsOfAll;

    public JobQueries(Roster roster, PolicyStore policy, Jobs own, JobRecords records, Membership membership) {
        messenger = membership.messenger();
        jobsOfAll = membership.questions().offer(RecentJobs.LIST, PEER_TIMEOUT);
        this.roster = roster;
        this.records = records;
        this.own = own;

        messenger.answer(CANCEL, (from, cancellation) -> {
            if (!from.equals(policy.current().owner())) return false;
            own.find(cancellation.job()).ifPresent(job -> job.stop(Outcome.cancelled("the pool's owner cancelled it")));
            return true;
        });
    }

    Map<NodeId, RecentJobs.Recent> recent(RecentJobs.Period period) {
        return jobsOfAll.apply(period);
    }

    /** The pool's unfinished jobs, and with {@code all} this node's finished ones; the oldest first. */
    public List<JobSummary> list(boolean all) {
        return Stream.concat(ofThePool().map(Found::summary), all ? records.all().stream() : Stream.of())
                .collect(Collectors.toMap(JobSummary::id, summary -> summary, (earlier, later) -> later))
                .values()
                .stream()
                .sorted(Comparator.comparingLong(JobSummary::submitted).thenComparing(JobSummary::id))
                .toList();
    }

    private Stream<Found> ofThePool() {
        return jobsOfAll.apply(new RecentJobs.Period(0)).entrySet().stream()
                .flatMap(answer ->
                        answer.getValue().jobs().stream().map(summary -> new Found(answer.getKey(), summary)));
    }

    private Found find(String prefix) {
        NodeId self = roster.self().id();
        Map<JobId, Found> matches = new TreeMap<>();
        Consumer<Found> consider = found -> {
            if (!prefix.isEmpty() && found.summary().id().value().startsWith(prefix))
                matches.put(found.summary().id(), found);
        };
        Stream.concat(own.summaries().stream(), records.all().stream())
                .map(summary -> new Found(self, summary))
                .forEach(consider);
        if (matches.keySet().stream().noneMatch(id -> id.value().equals(prefix)))
            ofThePool().forEach(consider);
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
                        "run this command on " + submitter)
                .exception();
    }

    public JobSummary describe(String prefix) {
        return find(prefix).summary();
    }

    public CompletableFuture<JobSummary> whenEnded(String prefix) {
        JobId id = findOwn(prefix).id();
        return own.find(id).map(Job::ended).orElseGet(() -> CompletableFuture.completedFuture(findOwn(id.value())));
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

    /** Gives the job as it was. One of this node's own has ended by the time this returns, if it can. */
    public JobSummary cancel(String prefix) {
        Found found = find(prefix);
        JobSummary summary = found.summary();
        if (found.node().equals(roster.self().id())) {
            own.find(summary.id()).ifPresent(job -> {
                job.stop(Outcome.cancelled("`potluck cancel` was run on " + summary.submitter()));
                Futures.within(Duration.ofSeconds(10), job.ended());
            });
            return summary;
        }
        boolean allowed = messenger
                .ask(found.node(), CANCEL, new Cancellation(summary.id()), PEER_TIMEOUT.multipliedBy(3))
                .orElseThrow(() -> Failure.tryAgain(
                                "cannot cancel job " + summary.id(),
                                summary.submitter() + " does not answer",
                                "try again; if that node is gone, its job ends by itself")
                        .exception());
        if (allowed) return summary;
        throw Failure.cannot(
                        "cannot cancel job " + summary.id(),
                        "only its submitter, " + summary.submitter() + ", or the pool's owner may",
                        "ask one of them")
                .exception();
    }
}
