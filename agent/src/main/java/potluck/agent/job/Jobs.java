package potluck.agent.job;

import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.agent.api.FrameStream;
import potluck.agent.api.Invocation;
import potluck.agent.api.JobSummary;
import potluck.agent.api.RunOptions;
import potluck.agent.host.Background;
import potluck.agent.host.Digests;
import potluck.agent.membership.Messenger;
import potluck.agent.membership.NodeInfo;
import potluck.agent.membership.Roster;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Effect;

/** This node's jobs, running and finished, and the way to the rest of the pool's. */
public final class Jobs {
    private static final int MAX_UNFINISHED = 1000;
    private static final Duration PEER_PATIENCE = Duration.ofMillis(1500);

    private record Listing(List<JobSummary> jobs) {}

    private record Cancellation(JobId job) {}

    private static final Messenger.Question<Messenger.Nothing, Listing> LIST =
            new Messenger.Question<>("jobs", Messenger.Nothing.class, Listing.class);
    private static final Messenger.Question<Cancellation, Boolean> CANCEL =
            new Messenger.Question<>("cancel", Cancellation.class, Boolean.class);

    /** A job, and the node whose it is. */
    private record Found(NodeId node, JobSummary summary) {}

    private final Desk desk;
    private final Messenger messenger;
    private final JobRecords records;
    private final Map<JobId, Job> unfinished = new ConcurrentHashMap<>();
    private final AtomicLong latestSubmission;

    public Jobs(Desk desk, Messenger messenger) {
        this.desk = desk;
        this.messenger = messenger;
        records = new JobRecords(desk.home().jobsDir(), desk.share());
        latestSubmission = new AtomicLong(records.latestSubmission());
        desk.loop().perform(this::route);
        desk.policy().onChange(changed -> poolChanged());
        desk.recruiter().onChange(this::poolChanged);
        desk.roster().watch(new Roster.Watcher() {
            @Override
            public void present(NodeInfo node, long counter) {
                poolChanged();
            }

            @Override
            public void absent(NodeId node) {
                poolChanged();
            }
        });
        messenger.answer(
                LIST,
                (from, nothing) -> new Listing(unfinished.values().stream()
                        .map(Job::summary)
                        .filter(summary -> !summary.hasEnded())
                        .toList()));
        messenger.answer(CANCEL, (from, cancellation) -> {
            if (!from.equals(desk.policy().current().owner())) return false;
            post(cancellation.job(), job -> job.stop(Outcome.cancelled("the pool's owner cancelled it")));
            return true;
        });
    }

    private void poolChanged() {
        unfinished.values().forEach(job -> job.post(new JobEvent.PoolChanged()));
    }

    private void route(Effect effect) {
        if (effect instanceof Effect.Waiting waiting)
            post(waiting.job(), job -> job.post(new JobEvent.Waiting(waiting.reason())));
        if (effect instanceof Effect.GaveUp gaveUp)
            post(gaveUp.job(), job -> job.post(new JobEvent.GaveUp(gaveUp.reason())));
        if (effect instanceof Effect.Start start)
            post(start.attempt().job(), job -> job.post(new JobEvent.Reserved(start.attempt(), start.allotments())));
        if (effect instanceof Effect.Lost lost) {
            post(
                    lost.attempt().job(),
                    job -> job.post(new JobEvent.During(
                            lost.attempt(), new AttemptEvent.NodeLost(lost.node(), lost.reason()))));
        }
    }

    private void post(JobId id, Consumer<Job> action) {
        Job job = unfinished.get(id);
        if (job != null) action.accept(job);
    }

    /**
     * Runs a job on this thread, and gives its exit status. Bad input fails before there is any job.
     *
     * @param onAccepted gets the job before it starts to wait
     */
    public int run(RunOptions options, Invocation invocation, Caller caller, Consumer<Job> onAccepted) {
        JobId id = new JobId(Digests.randomHex(4));
        // The order of the list must hold even if the clock is set back.
        long submitted = latestSubmission.updateAndGet(latest -> Math.max(latest + 1, System.currentTimeMillis()));
        JobLog log = new JobLog(records.directory(id));
        Job job = new Job(
                id, options, invocation, caller, log, desk.roster().self().name(), submitted);
        if (unfinished.size() >= MAX_UNFINISHED) {
            throw Failure.tryAgain(
                            "cannot take another job",
                            "this node has " + MAX_UNFINISHED + " that are not finished",
                            "wait for some to end")
                    .exception();
        }
        JobRunner runner = new JobRunner(desk, job, records);
        if (options.dryRun) {
            log.close();
            return runner.dryRun();
        }
        unfinished.put(id, job);
        records.save(job.summary());
        onAccepted.accept(job);
        Outcome outcome = runner.run();
        job.markEnded(outcome);
        log.close();
        records.finish(job.summary());
        unfinished.remove(id);
        job.ended.complete(job.summary());
        return outcome.status();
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
        return messenger.askAll(desk.roster().all(), LIST, new Messenger.Nothing(), PEER_PATIENCE).entrySet().stream()
                .flatMap(answer ->
                        answer.getValue().jobs().stream().map(summary -> new Found(answer.getKey(), summary)));
    }

    private Found find(String prefix) {
        NodeId self = desk.roster().self().id();
        Map<JobId, Found> matches = new TreeMap<>();
        Consumer<Found> consider = found -> {
            if (!prefix.isEmpty() && found.summary().id().value().startsWith(prefix))
                matches.put(found.summary().id(), found);
        };
        Stream.concat(unfinished.values().stream().map(Job::summary), records.all().stream())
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

    private JobSummary findOwn(String prefix) {
        Found found = find(prefix);
        if (found.node().equals(desk.roster().self().id())) return found.summary();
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

    public JobSummary await(String prefix) {
        JobSummary summary = findOwn(prefix);
        Job job = unfinished.get(summary.id());
        return job == null ? findOwn(summary.id().value()) : job.ended.join();
    }

    public void replay(String prefix, boolean follow, FrameStream out) throws IOException, InterruptedException {
        JobId id = findOwn(prefix).id();
        Job job = unfinished.get(id);
        if (job == null) new JobLog(records.directory(id)).replay(out, false);
        else job.log.replay(out, follow);
    }

    /** Gives the job as it was. One of this node's own has ended by the time this returns, if it can. */
    public JobSummary cancel(String prefix) {
        Found found = find(prefix);
        JobSummary summary = found.summary();
        if (found.node().equals(desk.roster().self().id())) {
            post(summary.id(), job -> {
                job.stop(Outcome.cancelled("`potluck cancel` was run on " + summary.submitter()));
                Background.within(Duration.ofSeconds(10), job.ended);
            });
            return summary;
        }
        boolean allowed = messenger
                .ask(found.node(), CANCEL, new Cancellation(summary.id()), PEER_PATIENCE.multipliedBy(3))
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

    /** Ends every job, and waits for them up to {@code patience}. */
    public void stopAll(Failure why, Duration patience) {
        List<Job> jobs = List.copyOf(unfinished.values());
        jobs.forEach(job -> job.stop(Outcome.failed(why)));
        Background.within(
                patience,
                CompletableFuture.allOf(jobs.stream().map(job -> job.ended).toArray(CompletableFuture<?>[]::new)));
    }
}
