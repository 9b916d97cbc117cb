package potluck.node.process;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Ending;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Signals;
import potluck.core.WaitStatus;
import potluck.core.allocation.StepReport;
import potluck.core.allocation.Work;
import potluck.core.ranks.RankState;
import potluck.mesh.network.Listener;
import potluck.platform.Causes;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.StepOrder;
import potluck.protocol.local.LocalSocket;

/** This node's part in one step, whoever submitted it. It keeps from the submitter what this node's own kills would seem to say. */
public final class SupervisedStep implements NodeStep, Closeable {
    private final Scheduler scheduler;
    private final StepSite site;
    private final Listener listener;
    private final AtomicBoolean overLimit = new AtomicBoolean();
    // Those that have not ended, or ended by SIGTERM.
    private final AtomicInteger ranksInDoubt = new AtomicInteger();
    private volatile @Nullable JobProcesses processes;
    private volatile Duration grace = Duration.ZERO;
    private volatile boolean ending;

    public SupervisedStep(Scheduler scheduler, StepSite site, Listener listener) {
        this.scheduler = scheduler;
        this.site = site;
        this.listener = listener;
    }

    private Optional<JobProcesses> running() {
        return Optional.ofNullable(processes);
    }

    @Override
    public void obey(StepOrder order) {
        if (order instanceof StepOrder.Start start) start(start);
        else if (order instanceof StepOrder.End end) end(end.graceMillis());
        else running().ifPresent(job -> pass(order, job));
    }

    private static void pass(StepOrder order, JobProcesses job) {
        if (order instanceof StepOrder.Answer answer) job.answerCall(answer.call(), answer.status(), answer.text());
        else if (order instanceof StepOrder.EndBarrier end) job.endBarrier(end.barrier(), end.pairs());
        else if (order instanceof StepOrder.Signal signal) job.signal(signal.number());
        else job.acknowledge(((StepOrder.Acknowledge) order).frames());
    }

    private void start(StepOrder.Start start) {
        try {
            JobProcesses job = processes;
            if (job == null) job = open(start.setup());
            if (start.call() == StepOrder.LAUNCHER)
                job.offerStub(start.setup().stubHosts(), start.setup().spawns());
            Consumer<String> onWords = words -> {
                if (start.call() == StepOrder.LAUNCHER) listener.report(new StepReport.LauncherSaid(words));
            };
            Optional<CompletableFuture<Ending>> earlier = job.rejoin(onWords);
            var unused = (earlier.isPresent() ? earlier.get() : job.start(site.specOf(start.command()), onWords))
                    .whenComplete((how, error) -> onExit(start.call(), how, error));
        } catch (IOException | FailureException e) {
            listener.report(
                    site.resumes()
                            ? new StepReport.Leaving("an agent restarted, and " + Causes.of(e))
                            : new StepReport.Failed(Causes.asFailure("cannot run the job", e)));
        }
    }

    private JobProcesses open(StepOrder.Setup setup) throws IOException {
        ranksInDoubt.set(setup.ranks().stream()
                .filter(ranks -> ranks.first() >= 0)
                .mapToInt(StepOrder.Ranks::count)
                .sum());
        JobProcesses job = site.open(setup, new Filter(), this::onExcess);
        processes = job;
        if (setup.pmiJob() != 0) job.servePmi(setup.pmiJob());
        return job;
    }

    private void onExit(long call, @Nullable Ending how, @Nullable Throwable error) {
        Optional<String> stopped = site.whyStopped().filter(any -> !ending && wasStopped());
        if (stopped.isPresent()) listener.report(new StepReport.Leaving(stopped.get()));
        else if (error != null)
            listener.report(new StepReport.Failed(Causes.asFailure("lost the job's processes", error)));
        else if (endedByItself(Objects.requireNonNull(how).status())) listener.report(new StepReport.Exited(call, how));
    }

    private void onExcess(Failure failure) {
        if (overLimit.getAndSet(true)) return;
        listener.report(new StepReport.Failed(failure));
        scheduler.run(this::kill);
    }

    private boolean wasStopped() {
        return running().filter(JobProcesses::wasStopped).isPresent();
    }

    /** False if this node ended the process, for a reason that the submitter learns in another way. */
    private boolean endedByItself(WaitStatus status) {
        site.checkLimits(!status.succeeded());
        return !Signals.endedByForce(status) || !(overLimit.get() || wasStopped());
    }

    /** On a thread of its own, since a step whose output is not read must not hold up another. */
    private void end(long graceMillis) {
        ending = true;
        grace = Duration.ofMillis(Math.max(0, Math.min(graceMillis, Work.LONGEST_GRACE_MILLIS)));
        scheduler.run(() -> {
            try {
                stop();
                running().ifPresent(JobProcesses::drain);
                site.lastReports(graceMillis == 0 && ranksInDoubt.get() > 0).forEach(listener::report);
            } finally {
                listener.report(new StepReport.Drained());
            }
        });
    }

    @Override
    public void feed(byte[] chunk) throws IOException, InterruptedException {
        running().orElseThrow(() -> new IOException("the step has not started")).feed(chunk);
    }

    /** Totals are asked for just before the order to end, and must be read before that. Only stacks take time. */
    @Override
    public CompletableFuture<List<RankState>> look(RankState.Depth depth) {
        JobProcesses job = processes;
        if (job == null) return CompletableFuture.completedFuture(List.of());
        return depth == RankState.Depth.STACK
                ? scheduler.call(() -> job.look(depth))
                : CompletableFuture.completedFuture(job.look(depth));
    }

    @Override
    public int visit(Visitor visitor) throws IOException {
        try (LocalSocket command = running()
                .orElseThrow(() -> new IOException("its ranks have not started yet"))
                .visit()) {
            return visitor.talk(command.frames(), command);
        }
    }

    /** As {@link JobProcesses#mpiCalls}. */
    public long mpiCalls() {
        JobProcesses job = processes;
        return job == null ? 0 : job.mpiCalls();
    }

    /** With the grace that the submitter asked for, if it has. Returns when the processes are gone. */
    public void stop() {
        running().ifPresent(job -> job.stop(grace));
    }

    private void kill() {
        grace = Duration.ZERO;
        stop();
    }

    /** Nobody will take its output. */
    public void abandon() {
        obey(new StepOrder.Acknowledge(Long.MAX_VALUE));
        kill();
    }

    /** Leaves the processes of a kept step running. */
    public void detach() {
        running().ifPresent(JobProcesses::detach);
        site.detach();
    }

    @Override
    public void close() {
        running().ifPresent(JobProcesses::close);
        site.close();
    }

    private final class Filter implements Listener {
        @Override
        public void report(StepReport report) {
            if (report instanceof StepReport.RankEnded ended) {
                if (ended.rank() >= 0 && Signals.of(ended.status().shellStatus()) != Signals.TERMINATE)
                    ranksInDoubt.decrementAndGet();
                if (!endedByItself(ended.status())) return;
            }
            listener.report(report);
        }

        @Override
        public void output(int rank, boolean stderr, byte[] bytes, int length) throws IOException {
            listener.output(rank, stderr, bytes, length);
        }
    }
}
