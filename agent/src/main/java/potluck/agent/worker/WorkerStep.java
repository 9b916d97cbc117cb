package potluck.agent.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import potluck.agent.process.CoreFiles;
import potluck.agent.process.JobProcesses;
import potluck.agent.reservation.SlotGrants;
import potluck.core.Failure;
import potluck.core.Signals;
import potluck.core.WaitStatus;
import potluck.core.allocation.Work;
import potluck.core.ranks.RankState;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.Purpose;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.local.LocalSocket;
import potluck.share.ReceivedJob;

/** One step of another node's job on this worker. It reports what the ranks do, and carries their streams. */
final class WorkerStep implements JobProcesses.Listener, Closeable {

    private static final Duration SIGNAL_PATIENCE = Duration.ofMillis(300);

    private final Scheduler scheduler;
    private final SubmitterLink submitter;
    private final int number;
    private final long firstFrame;
    private final Future<String> stopping;
    private final AtomicReference<@Nullable Failure> excess = new AtomicReference<>();
    // Those that have not ended, or ended by SIGTERM.
    private final AtomicInteger ranksInDoubt = new AtomicInteger();
    private final Object printing = new Object();
    private volatile WorkerLauncher.@Nullable GuestStep running;
    private volatile Duration grace = Duration.ZERO;
    private @Nullable PeerStream output;

    WorkerStep(Scheduler scheduler, SubmitterLink submitter, int number, long firstFrame, Future<String> stopping) {
        this.firstFrame = firstFrame;
        this.scheduler = scheduler;
        this.submitter = submitter;
        this.number = number;
        this.stopping = stopping;
    }

    void start(
            WorkerLauncher launcher,
            JobProtocol.Order order,
            JobProtocol.StartStep step,
            ReceivedJob files,
            SlotGrants.Grant grant,
            JobMounts mounts)
            throws IOException {
        WorkerLauncher.GuestStep opened = running;
        if (opened == null) {
            ranksInDoubt.set(step.ranks().stream()
                    .filter(ranks -> ranks.first() >= 0)
                    .mapToInt(JobProtocol.Ranks::count)
                    .sum());
            opened = launcher.open(order, step.ranks(), files, grant, this, this::onExcess);
            running = opened;
            if (step.pmiJob() != 0) opened.processes().servePmi(step.pmiJob());
        }
        var unused = opened.start(step.daemon(), grant, mounts).whenComplete((how, error) -> {
            if (error != null)
                submitter.send(
                        new JobProtocol.StepFailed(number, Causes.asFailure("it lost the job's processes", error)));
            else if (endedByItself(how.status())) submitter.send(new JobProtocol.DaemonEnded(number, step.call(), how));
        });
    }

    private void onExcess(Failure failure) {
        if (!excess.compareAndSet(null, failure)) return;
        submitter.send(new JobProtocol.StepFailed(number, failure));
        scheduler.run(this::kill);
    }

    /** False if this node ended the process, for a reason that the submitter learns in another way. */
    private boolean endedByItself(WaitStatus status) {
        WorkerLauncher.GuestStep opened = Objects.requireNonNull(running);
        if (!status.succeeded()) opened.explainDeath();
        return !Signals.endedByForce(status)
                || (excess.get() == null && !opened.processes().wasStopped());
    }

    @Override
    public void started(int rank) {
        submitter.send(new JobProtocol.RankStarted(number, rank));
    }

    @Override
    public void crashed(RankState rank) {
        submitter.send(new JobProtocol.Crashed(number, rank, CoreFiles.areWrittenInPlace()));
    }

    @Override
    public void unfinalized(int rank) {
        submitter.send(new JobProtocol.Unfinalized(number, rank));
    }

    @Override
    public void complete() {
        submitter.send(new JobProtocol.Complete(number));
    }

    @Override
    public void atBarrier(int rank, byte[] pairs) {
        submitter.send(new JobProtocol.AtBarrier(number, rank, pairs));
    }

    @Override
    public void aborted(int rank, int status) {
        submitter.send(new JobProtocol.Aborted(number, rank, status));
    }

    @Override
    public void ended(int rank, WaitStatus status) {
        if (rank >= 0 && Signals.of(status.shellStatus()) != Signals.TERMINATE) ranksInDoubt.decrementAndGet();
        Objects.requireNonNull(running).checkDisk();
        if (endedByItself(status)) submitter.send(new JobProtocol.RankEnded(number, rank, status));
    }

    @Override
    public void output(int rank, boolean stderr, byte[] bytes, int length) throws IOException {
        byte[] prefix = ByteBuffer.allocate(Integer.BYTES).putInt(rank).array();
        synchronized (printing) {
            if (output == null) output = submitter.open(Purpose.JOB_OUTPUT, number, firstFrame);
            output.frames().write(stderr ? JobProtocol.STDERR : JobProtocol.STDOUT, prefix, bytes, 0, length);
        }
    }

    void feed(byte[] chunk) {
        WorkerLauncher.GuestStep opened = running;
        if (opened == null) return;
        scheduler.run(() -> {
            try {
                opened.processes().feed(chunk);
                submitter.send(new JobProtocol.InputTaken(number));
            } catch (IOException e) {
                // Rank 0 has ended without reading it all.
            }
        });
    }

    List<RankState> look(RankState.Depth depth) {
        WorkerLauncher.GuestStep opened = running;
        return opened == null ? List.of() : opened.processes().look(depth);
    }

    /** Blocks until either end has hung up. */
    void visit() {
        WorkerLauncher.GuestStep opened = running;
        if (opened == null) return;
        try (PeerStream stream = submitter.open(Purpose.JOB_VISIT, number);
                LocalSocket command = opened.processes().visit()) {
            scheduler.run(() -> {
                try (command) {
                    pass(stream.frames(), command.frames());
                }
            });
            pass(command.frames(), stream.frames());
        } catch (IOException e) {
            // The submitter finds the stream closed.
        }
    }

    private static void pass(FrameStream from, FrameStream to) {
        try {
            while (true) {
                Frame frame = from.read();
                to.write(frame.kind(), frame.payload());
            }
        } catch (IOException e) {
            // That is how a visit ends.
        }
    }

    void endBarrier(byte[] pairs) {
        WorkerLauncher.GuestStep opened = running;
        if (opened != null) opened.processes().endBarrier(pairs);
    }

    void signal(int signal) {
        WorkerLauncher.GuestStep opened = running;
        if (opened != null) opened.processes().signal(signal);
    }

    /** Notes at once how long a grace the ranks get. The task ends them, and waits for their output to be taken. */
    Scheduler.Task ending(long graceMillis) {
        boolean gently = graceMillis > 0;
        grace = Duration.ofMillis(gently ? Math.min(graceMillis, Work.LONGEST_GRACE_MILLIS) : 0);
        return () -> {
            stop();
            WorkerLauncher.GuestStep opened = running;
            if (opened != null) {
                opened.processes().drain();
                opened.checkDisk();
                opened.leftInHome().ifPresent(path -> submitter.send(new JobProtocol.LeftInHome(number, path)));
            }
            if (!gently) reportLeaving();
            submitter.send(new JobProtocol.StepEnded(number, endOutput()));
        };
    }

    /**
     * A batch system or a shutdown signals the ranks and the agent at once. The launcher may notice first, and the job
     * would then count as failed, not as one to run again.
     */
    private void reportLeaving() {
        if (ranksInDoubt.get() > 0)
            Futures.within(SIGNAL_PATIENCE, stopping)
                    .ifPresent(reason -> submitter.send(new JobProtocol.Leaving(reason)));
    }

    private boolean endOutput() {
        synchronized (printing) {
            if (output == null) return false;
            try (PeerStream stream = output) {
                stream.frames().write(JobProtocol.STDOUT, new byte[Integer.BYTES]);
            } catch (IOException e) {
                // The submitter finds the stream cut.
            }
            return true;
        }
    }

    /** With the grace that the submitter asked for, if it has. Returns when the processes are gone. */
    void stop() {
        WorkerLauncher.GuestStep opened = running;
        if (opened != null) opened.processes().stop(grace);
    }

    void acknowledge(long frames) {
        WorkerLauncher.GuestStep opened = running;
        if (opened != null) opened.processes().acknowledge(frames);
    }

    /** Nobody will take its output. */
    void abandon() {
        acknowledge(Long.MAX_VALUE);
        kill();
    }

    /** Leaves the processes of a kept step running. */
    void detach() {
        WorkerLauncher.GuestStep opened = running;
        if (opened != null) opened.detach();
    }

    private void kill() {
        grace = Duration.ZERO;
        stop();
    }

    @Override
    public void close() {
        Quietly.close(running);
    }
}
