package potluck.agent.job;

import java.io.Closeable;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.agent.jobnet.NetworkPlanner;
import potluck.agent.jobnet.Survey;
import potluck.agent.process.RankEvents;
import potluck.agent.worker.Order;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.core.reservation.Attempt;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Quietly;
import potluck.platform.host.Nic;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;
import potluck.protocol.local.JobSummary;
import potluck.share.PublishedJob;
import potluck.share.ResultMerger;

/** The first half of an attempt: tests the network, publishes the files, and has every worker ready. */
final class Preparation implements Closeable {
    private static final int BAR_WIDTH = 24;
    private static final int SOURCES_IN_CHAIN = 2;

    /** The attempt ends before any rank has started. */
    static final class Abandoned extends Exception {
        final transient AttemptResult result;

        Abandoned(AttemptResult result) {
            super(null, null, false, false);
            this.result = result;
        }
    }

    /** All that the second half needs. */
    record Ready(
            Layout layout,
            JobBundles shipment,
            PublishedJob published,
            LaunchScripts scripts,
            Verdict verdict,
            RankEvents ranks,
            ResultMerger results,
            List<RemoteHost> workers) {}

    private final Desk desk;
    private final Submission submission;
    private final Job job;
    private final Attempt attempt;
    private final List<Host> hosts;
    private final AttemptInbox inbox;
    private final Map<NodeId, String> files = new HashMap<>();
    private final Deque<Closeable> resources = new ArrayDeque<>();
    private boolean closed;

    Preparation(Desk desk, Submission submission, Attempt attempt, List<Host> hosts, AttemptInbox inbox) {
        this.desk = desk;
        this.submission = submission;
        this.job = submission.job();
        this.attempt = attempt;
        this.hosts = hosts;
        this.inbox = inbox;
    }

    /** {@code replaced} is where files that results replace are kept. */
    Ready run(Path replaced) throws InterruptedException, AttemptInbox.Stopped, Abandoned {
        markRunning(null);
        CompletableFuture<JobBundles> packing = Background.call(() -> own(new JobBundles(desk, submission, hosts)));
        Layout layout = chooseNetwork();
        job.timeline.mark("network");
        inbox.postWhenDone(() -> {
            PublishedJob published = desk.share()
                    .publish(
                            job.id,
                            attempt.number(),
                            packing.join().bundles(),
                            submission.launcher().hostfile(layout.launch()),
                            job.options.sharedDir);
            own(published);
            return new AttemptEvent.Published(published);
        });
        PublishedJob published = await(AttemptEvent.Published.class).job();
        job.timeline.mark("publish");
        published.warnings().forEach(job.output::warn);
        JobBundles shipment = packing.join();
        Verdict verdict = new Verdict(layout);
        Ready ready = new Ready(
                layout,
                shipment,
                published,
                new LaunchScripts(submission, layout, shipment),
                verdict,
                new Reports(verdict),
                published.results(job.invocation.directory(), replaced, job.editsCountFrom),
                new ArrayList<>());
        layout.remoteHosts().forEach(host -> ready.workers().add(order(host, ready)));
        awaitWorkers(ready.workers());
        job.timeline.mark("stage");
        markRunning(published.hostfile().toString());
        return ready;
    }

    /** Background work may finish after the attempt has been given up. */
    private synchronized <T extends Closeable> T own(T resource) {
        if (closed) Quietly.close(resource);
        else resources.push(resource);
        return resource;
    }

    private Layout chooseNetwork() throws InterruptedException, AttemptInbox.Stopped, Abandoned {
        List<NodeInfo> machines = Layout.machines(desk.roster().self(), hosts);
        Map<NodeId, Nic> nics = Map.of();
        if (machines.size() > 1 && submission.inspection().mpi() != null) {
            inbox.postWhenDone(
                    () -> new AttemptEvent.NetworkPlanned(desk.planner().plan(machines)));
            NetworkPlanner.Plan plan = await(AttemptEvent.NetworkPlanned.class).plan();
            if (!plan.obstacles().isEmpty()) throw new Abandoned(new AttemptResult.Obstructed(plan.obstacles()));
            job.output.detail("network: " + plan.reason());
            nics = plan.nics();
        }
        Layout layout = Layout.of(desk.roster().all(), hosts, nics, job.options.launcherArguments);
        if (submission.inspection().mpi() != null) {
            layout.fabric()
                    .ifPresent(fabric -> job.output.detail("fabric: " + fabric + ", which all the job's nodes are on"));
            layout.fallbackNotice().ifPresent(job.output::inform);
        }
        return layout;
    }

    private RemoteHost order(Host host, Ready ready) {
        // A chain: each worker fetches from the one before it, so every link carries about one copy.
        List<NodeId> sources = new ArrayList<>();
        List<RemoteHost> earlier = ready.workers();
        for (int i = earlier.size() - 1; i >= 0 && sources.size() < SOURCES_IN_CHAIN; i--)
            sources.add(earlier.get(i).host().runner().id());
        sources.add(ready.layout().self().id());
        RemoteHost worker = own(new RemoteHost(host, desk.links(), ready.ranks(), inbox::post, ready.results()));
        JobSummary summary = job.summary();
        worker.start(new Order(
                attempt,
                host.ranks(),
                ready.published().ticket(),
                ready.shipment().bundles().keySet().stream()
                        .filter(name -> !name.equals(JobFiles.WORK))
                        .toList(),
                sources,
                ready.scripts().remoteRank(host),
                ready.layout().hostnameOf(host),
                submission.interpreter().orElse(null),
                submission.inspection().mpi4py(),
                summary.user(),
                summary.command()));
        return worker;
    }

    private void awaitWorkers(List<RemoteHost> workers) throws InterruptedException, AttemptInbox.Stopped, Abandoned {
        Map<NodeId, Double> fractions = new HashMap<>();
        long fetched = 0;
        while (files.size() < workers.size()) {
            AttemptEvent event = next(Uptime.millis() + 1000);
            if (event instanceof AttemptEvent.WorkerReady ready) {
                files.put(ready.node(), ready.files());
                fractions.put(ready.node(), 1.0);
                fetched += ready.fetchedBytes();
            } else if (event instanceof AttemptEvent.Fetching fetching && !files.containsKey(fetching.node())) {
                fractions.put(
                        fetching.node(), Math.min(1, fetching.bytes() / (double) Math.max(1, fetching.totalBytes())));
                showProgress(
                        fractions.values().stream()
                                        .mapToDouble(Double::doubleValue)
                                        .sum()
                                / workers.size(),
                        fetching.totalBytes(),
                        workers.size());
            }
            for (RemoteHost worker : workers) {
                if (worker.silenceMillis() > RemoteHost.MAX_SILENCE_MILLIS)
                    throw obstructed(
                            worker.host().runner().id(),
                            node -> lossOf(node, "it does not answer on the job's connection"));
            }
        }
        job.output.clearProgress();
        if (!workers.isEmpty())
            job.output.detail("files: " + Text.size(fetched) + " sent to " + Text.count(workers.size(), "worker"));
    }

    private void showProgress(double fraction, long bytes, int workers) {
        int filled = (int) Math.round(Math.max(0, fraction) * BAR_WIDTH);
        job.output.liveProgress("sending " + Text.size(bytes) + " to " + Text.count(workers, "node") + " ["
                + "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled) + "] " + Math.round(fraction * 100) + "%");
    }

    private <T extends AttemptEvent> T await(Class<T> type)
            throws InterruptedException, AttemptInbox.Stopped, Abandoned {
        while (true) {
            AttemptEvent event = next(AttemptInbox.NEVER);
            if (type.isInstance(event)) return type.cast(event);
        }
    }

    private @Nullable AttemptEvent next(long deadline) throws InterruptedException, AttemptInbox.Stopped, Abandoned {
        AttemptEvent event = inbox.next(deadline);
        if (event instanceof AttemptEvent.Broken broken)
            throw new Abandoned(new AttemptResult.Final(Outcome.failed(broken.failure())));
        if (event instanceof AttemptEvent.NodeLost lost)
            throw obstructed(lost.node(), node -> lossOf(node, lost.reason()));
        if (event instanceof AttemptEvent.WorkerFailed failed)
            throw obstructed(failed.node(), node -> failureOn(node, failed.failure()));
        return event;
    }

    private Abandoned obstructed(NodeId id, Function<NodeInfo, Failure> why) {
        NodeInfo node = Host.find(desk.roster().self(), hosts, id);
        return new Abandoned(new AttemptResult.Obstructed(List.of(new Survey.Obstacle(node, why.apply(node)))));
    }

    static Failure lossOf(NodeInfo node, String reason) {
        return Failure.tryAgain(
                "lost the node " + node.name(),
                reason,
                "run the job again; with --retries N, potluck does that by itself");
    }

    /** A worker's own words, with its name. It does not get to choose the exit status. */
    static Failure failureOn(NodeInfo node, Failure failure) {
        int status = failure.status() == ExitStatus.TRY_AGAIN ? ExitStatus.TRY_AGAIN : ExitStatus.CANNOT;
        return new Failure("on " + node.name() + ": " + failure.problem(), failure.cause(), failure.remedy(), status);
    }

    private void markRunning(@Nullable String hostfile) {
        List<JobSummary.Place> places = hosts.stream()
                .flatMap(host -> host.parts().stream()
                        .map(part -> new JobSummary.Place(
                                part.node().name(),
                                part.slots(),
                                host.local()
                                        ? "local"
                                        : files.getOrDefault(host.runner().id(), "staged"))))
                .toList();
        job.markRunning(hosts.stream().mapToInt(Host::ranks).sum(), hostfile, places);
    }

    /** Carries the ranks' output to the user, and their reports to the job's thread. */
    private final class Reports implements RankEvents {
        private final Verdict verdict;
        private final AtomicInteger allowed =
                new AtomicInteger(4 * hosts.stream().mapToInt(Host::ranks).sum());

        Reports(Verdict verdict) {
            this.verdict = verdict;
        }

        @Override
        public void output(int rank, boolean stderr, byte[] bytes, int length) {
            if (stderr) verdict.sawStderr(bytes, length);
            job.output.fromRank(rank, stderr, bytes, 0, length);
        }

        @Override
        public void started(int rank) {
            report(new AttemptEvent.RankStarted(rank));
        }

        @Override
        public void ended(int rank, int status) {
            report(new AttemptEvent.RankEnded(rank, status & 0xff));
        }

        /** A rank can write reports of its own, and must not fill the agent's memory with them. */
        private void report(AttemptEvent event) {
            if (allowed.getAndUpdate(left -> Math.max(0, left - 1)) > 0) inbox.post(event);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        resources.forEach(Quietly::close);
    }
}
