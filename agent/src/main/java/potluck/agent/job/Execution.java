package potluck.agent.job;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import potluck.agent.jobnet.PortLeases;
import potluck.agent.mpi.FinalizeShim;
import potluck.agent.mpi.Shell;
import potluck.agent.process.Cell;
import potluck.agent.process.Supervised;
import potluck.agent.reservation.SlotGrants;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Quantities;
import potluck.core.Signals;
import potluck.core.reservation.Attempt;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;

/** The second half of an attempt: starts the launcher, watches the job, ends it everywhere, and collects. */
final class Execution {
    // After a rank fails, the others get a moment to finish what they were writing.
    private static final long AFTER_EXIT_MILLIS = 2000;
    private static final long AFTER_CRASH_MILLIS = 250;

    // A launcher can hang after its last rank has gone.
    private static final long AFTER_ALL_MILLIS = 3000;

    private static final long SLOW_LAUNCH_MILLIS = 3000;
    private static final long LAUNCH_DEADLINE_MILLIS = 120_000;
    private static final Duration GRACE = Duration.ofSeconds(1);

    private static final long SILENCE_AFTER_LOSS_MILLIS = 2500;

    private final Desk desk;
    private final Submission submission;
    private final Job job;
    private final Attempt attempt;
    private final AttemptInbox inbox;
    private final Preparation.Ready ready;
    private final Layout layout;
    private final Verdict verdict;
    private final Map<NodeId, RemoteHost> unfinished = new ConcurrentHashMap<>();
    private @Nullable AttemptResult interruption;
    private long endAt = AttemptInbox.NEVER;
    private boolean launcherEnded;

    Execution(Desk desk, Submission submission, Attempt attempt, AttemptInbox inbox, Preparation.Ready ready) {
        this.desk = desk;
        this.submission = submission;
        this.job = submission.job();
        this.attempt = attempt;
        this.inbox = inbox;
        this.ready = ready;
        this.layout = ready.layout();
        this.verdict = ready.verdict();
        ready.workers().forEach(worker -> unfinished.put(worker.host().runner().id(), worker));
    }

    /** {@code onOver} runs once no process is left here and the job will not be tried again. */
    AttemptResult run(boolean mayRetry, Runnable onOver) throws IOException, InterruptedException {
        Host first = layout.hosts().get(0);
        Path directory = Objects.requireNonNullElse(ready.published().sharedDir(), job.invocation.directory());
        try (Cell cell = desk.cells()
                        .open(
                                first.local() ? first.ranks() : 0,
                                first.local() ? ready.scripts().localRank(first, directory) : "",
                                ready.ranks());
                PortLeases.Lease port = desk.ports().take()) {
            launch(cell, port.port());
            watch(cell);
            job.timeline.mark("run");
            Duration grace = interruption instanceof AttemptResult.Final ? GRACE : Duration.ZERO;
            ready.workers().forEach(worker -> worker.end(grace));
            cell.stop(grace);
            // The slots must not wait for a reader of the output. Freeing them kills at once, so a grace goes first.
            if (!grace.isZero()) Background.after(grace, onOver::run);
            else if (!mayRetry) onOver.run();
            cell.drain();
        }
        collect();
        job.timeline.mark("collect");
        if (interruption != null) return interruption;
        if (!job.options.verbose
                && job.options.launcherArguments.isEmpty()
                && !verdict.warnings().isEmpty()) job.output.fromLauncher(verdict.warnings() + "\n");
        Outcome outcome = verdict.outcome();
        if (outcome.status() == ExitStatus.CANNOT) desk.planner().doubt(Layout.machines(layout.self(), layout.hosts()));
        return new AttemptResult.Final(outcome);
    }

    private void launch(Cell cell, int port) throws IOException {
        Map<String, RemoteHost> byAddress = ready.workers().stream()
                .collect(Collectors.toMap(worker -> layout.siteOf(worker.host()).address(), worker -> worker));
        String stub = cell.stub().toString();
        cell.offerStub(
                byAddress.keySet(),
                (address, line) -> Background.run(() -> {
                    RemoteHost worker = Objects.requireNonNull(byAddress.get(address));
                    try {
                        worker.execute(ready.scripts().daemon(worker.host(), line, stub));
                    } catch (FailureException e) {
                        inbox.post(new AttemptEvent.Broken(e.failure()));
                    }
                }));
        if (ready.shipment().shim().isPresent())
            Files.createSymbolicLink(
                    cell.directory().resolve(FinalizeShim.NAME),
                    ready.shipment().shim().get());
        Optional<SlotGrants.Grant> tenancy = desk.tenancies().find(attempt);
        if (tenancy.isPresent() && !tenancy.get().onEnd(() -> cell.stop(Duration.ZERO))) cell.stop(Duration.ZERO);
        Optional<String> processors = tenancy.filter(
                        own -> layout.hosts().get(0).parts().size() == 1)
                .flatMap(own -> desk.cores().forSlots(own.slots(), layout.self().slots()));
        List<String> command = submission
                .launcher()
                .command(layout.launch(), ready.published().hostfile().toString(), stub);
        job.output.detail("launcher: " + Shell.words(command));
        boolean live = job.options.verbose || !job.options.launcherArguments.isEmpty();
        Supervised launcher = cell.start(
                ready.scripts().withFewFiles(command),
                ready.scripts().launcherEnvironment(cell.directory(), port),
                processors,
                words -> {
                    if (live) job.output.fromLauncher(submission.launcher().withoutNoise(words));
                });
        inbox.postWhenDone(() -> {
            Supervised.Ending ending = launcher.await();
            String words = submission.launcher().withoutNoise(ending.words()).strip();
            return new AttemptEvent.LauncherEnded(new Supervised.Ending(ending.status(), words));
        });
    }

    private void watch(Cell cell) throws InterruptedException {
        long start = Uptime.millis();
        long ownTimeUp = job.options.time == null ? AttemptInbox.NEVER : start + job.options.time.toMillis();
        // Workers enforce the policy too, and count from the commit.
        Duration allowed = Duration.ofMillis(desk.policy().current().limits().maxRunMillis());
        long timeUp = allowed.isZero() ? ownTimeUp : Math.min(ownTimeUp, inbox.openedAt + allowed.toMillis());
        long launchBy = start + LAUNCH_DEADLINE_MILLIS;
        long retestAt = ready.workers().isEmpty() || submission.inspection().mpi() == null
                ? AttemptInbox.NEVER
                : start + SLOW_LAUNCH_MILLIS;
        while (interruption == null && !launcherEnded && Uptime.millis() < endAt) {
            long launchDeadline = verdict.allStarted() ? AttemptInbox.NEVER : launchBy;
            AttemptEvent event = next(Collections.min(List.of(endAt, timeUp, retestAt, launchDeadline)));
            if (event instanceof AttemptEvent.RankStarted started && started.rank() == 0)
                Background.run(() -> feedStdin(cell));
            if (event instanceof AttemptEvent.DaemonEnded ended) releaseStub(cell, ended);
            if (event != null) note(event);
            long now = Uptime.millis();
            if (now >= timeUp)
                interrupt(Outcome.failed(
                        timeUp == ownTimeUp
                                ? timedOut(true, Objects.requireNonNull(job.options.time))
                                : timedOut(false, allowed)));
            // Reports queue behind output that nobody reads.
            if (now >= launchDeadline && ready.workers().stream().anyMatch(RemoteHost::isHeldBack))
                launchBy = now + LAUNCH_DEADLINE_MILLIS;
            else if (now >= launchDeadline)
                interrupt(Outcome.failed(Failure.cannot(
                        "mpiexec did not start every rank", "it was given two minutes", "run `potluck doctor`")));
            if (now >= retestAt) {
                retestAt = AttemptInbox.NEVER;
                retestNetwork();
            }
        }
        if (interruption == null && cell.wasStopped())
            note(new AttemptEvent.NodeLost(layout.self().id(), "its agent stalled for longer than the job's lease"));
    }

    /** The network was trusted from an earlier test, and a firewall may have closed since. */
    private void retestNetwork() {
        List<NodeInfo> machines = Layout.machines(layout.self(), layout.hosts());
        Background.run(() -> desk.planner()
                .newlyClosed(machines, inbox.openedAt)
                .ifPresent(failure -> inbox.post(new AttemptEvent.PathClosed(failure))));
    }

    private @Nullable AttemptEvent next(long deadline) throws InterruptedException {
        try {
            return inbox.next(deadline);
        } catch (AttemptInbox.Stopped stop) {
            interruption = new AttemptResult.Final(stop.outcome);
            return null;
        }
    }

    private void note(AttemptEvent event) {
        if (event instanceof AttemptEvent.RankStarted started) {
            if (verdict.rankStarted(started.rank())) job.timeline.mark("launch");
        } else if (event instanceof AttemptEvent.RankEnded ended) {
            verdict.rankEnded(ended.rank(), ended.status());
            if (ended.status() != 0)
                endWithin(Signals.of(ended.status()) == 0 ? AFTER_EXIT_MILLIS : AFTER_CRASH_MILLIS);
            if (verdict.allEnded()) endWithin(AFTER_ALL_MILLIS);
        } else if (event instanceof AttemptEvent.DaemonEnded ended) {
            // Hydra would wait for ever.
            if (verdict.daemonEnded(workerOf(ended.node()).host(), ended.ending()))
                endWithin(verdict.allStarted() ? AFTER_EXIT_MILLIS : AFTER_CRASH_MILLIS);
        } else if (event instanceof AttemptEvent.LauncherEnded ended) {
            verdict.launcherEnded(ended.ending());
            launcherEnded = true;
        } else if (event instanceof AttemptEvent.PathClosed closed) {
            if (!launcherEnded) interrupt(Outcome.failed(closed.failure()));
        } else if (event instanceof AttemptEvent.WorkerFailed failed) {
            interrupt(Outcome.failed(
                    Preparation.failureOn(Host.find(layout.self(), layout.hosts(), failed.node()), failed.failure())));
        } else if (event instanceof AttemptEvent.Broken broken) {
            interrupt(Outcome.failed(broken.failure()));
        } else if (event instanceof AttemptEvent.NodeLost lost) {
            NodeInfo node = Host.find(layout.self(), layout.hosts(), lost.node());
            if (interruption == null)
                interruption = new AttemptResult.Lost(node, Preparation.lossOf(node, lost.reason()));
        } else if (event instanceof AttemptEvent.WorkerDone done) {
            unfinished.remove(done.node());
        }
    }

    private RemoteHost workerOf(NodeId node) {
        return ready.workers().stream()
                .filter(worker -> worker.host().runner().id().equals(node))
                .findFirst()
                .orElseThrow();
    }

    private void releaseStub(Cell cell, AttemptEvent.DaemonEnded ended) {
        Background.run(() -> cell.releaseStub(
                layout.siteOf(workerOf(ended.node()).host()).address(),
                ended.ending().status()));
    }

    private void endWithin(long millis) {
        endAt = Math.min(endAt, Uptime.millis() + millis);
    }

    private void interrupt(Outcome outcome) {
        if (interruption == null) interruption = new AttemptResult.Final(outcome);
    }

    private static Failure timedOut(boolean own, Duration limit) {
        return new Failure(
                "the job ran out of time",
                (own ? "--time allows " : "the pool's policy allows ") + Quantities.format(limit),
                own
                        ? "raise --time, or use more ranks"
                        : "use more ranks, or ask the pool's owner to change `potluck policy`",
                ExitStatus.TIMED_OUT);
    }

    private void feedStdin(Cell cell) throws IOException, InterruptedException {
        Host first = layout.hosts().get(0);
        for (int index = 0; ; index++) {
            byte[] chunk = job.options.noStdin ? new byte[0] : job.caller.stdin(index, job.options.retries > 0);
            if (first.local()) cell.feed(chunk);
            else ready.workers().get(0).feed(chunk);
            if (chunk.length == 0) return;
        }
    }

    /** Waits for each worker's last output and its results, for as long as it shows signs of life. */
    private void collect() throws InterruptedException {
        while (true) {
            boolean waiting = !unfinished.isEmpty();
            AttemptEvent event = next(Uptime.millis() + (waiting ? 200 : 0));
            if (event == null && !waiting) break;
            // A launcher that potluck itself has killed says nothing about the job.
            if (event != null && !(event instanceof AttemptEvent.LauncherEnded)) note(event);
            for (RemoteHost worker : List.copyOf(unfinished.values())) {
                NodeId node = worker.host().runner().id();
                if (worker.silenceMillis()
                        > (interruption == null ? RemoteHost.MAX_SILENCE_MILLIS : SILENCE_AFTER_LOSS_MILLIS)) {
                    note(new AttemptEvent.NodeLost(node, "it stopped answering before it had sent its results"));
                    worker.close();
                    unfinished.remove(node);
                }
            }
        }
        ready.results().finish().forEach(job.output::warn);
    }
}
