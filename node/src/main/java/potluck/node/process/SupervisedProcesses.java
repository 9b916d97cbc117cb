package potluck.node.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Ending;
import potluck.core.RawText;
import potluck.core.WaitStatus;
import potluck.core.allocation.StepReport;
import potluck.core.ranks.RankState;
import potluck.core.reservation.Timing;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.ProcessTree;
import potluck.platform.time.Scheduler;
import potluck.protocol.ReusedFrame;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.process.NativeMessage;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.SpecEncoder;

/** One step's processes, under a native supervisor. One thread reads its reports, and another the ranks' output. */
final class SupervisedProcesses implements JobProcesses {
    private static final Logger LOG = LoggerFactory.getLogger(SupervisedProcesses.class);

    // Longer than the 10 s that the supervisor gives a process which cannot die.
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(15);
    private static final WaitStatus KILLED = WaitStatus.killedBy(9);
    private static final int NO_SUCH_HOST = -1;
    // Hydra starts another daemon on a host for each spawn.
    private static final int CALLS_FOR_SPAWNS = 64;

    private final Path directory;
    private final NodeStep.Listener listener;
    private final Scheduler scheduler;
    private final Heartbeat heartbeat;
    private final Supervision supervision;
    private final SupervisorProcess supervisor;

    private final ObservedRanks observed;
    private final List<StartedProcess> started = new ArrayList<>();
    private final Set<String> calledHosts = ConcurrentHashMap.newKeySet();
    private final ReentrantLock feeding = new ReentrantLock();
    private final LinkedBlockingQueue<Boolean> fed = new LinkedBlockingQueue<>();
    private final CompletableFuture<Boolean> gone = new CompletableFuture<>();
    private final CompletableFuture<Boolean> drained = new CompletableFuture<>();
    private volatile Set<String> stubHosts = Set.of();
    private volatile boolean spawns;
    private volatile boolean stopped;
    private volatile boolean detached;
    private boolean ended;
    private int rejoined;

    // Each of these belongs to one of the two reading threads.
    private final Map<Integer, Optional<ProcessHandle>> runningRanks = new HashMap<>();
    private String complaint = "the job's supervisor was killed";
    private boolean outputIsWanted = true;

    private SupervisedProcesses(
            Path directory,
            NodeStep.Listener listener,
            Scheduler scheduler,
            Heartbeat heartbeat,
            Supervision supervision)
            throws IOException {
        this.supervision = supervision;
        this.directory = directory;
        this.listener = listener;
        this.scheduler = scheduler;
        this.heartbeat = heartbeat;
        this.supervisor = new SupervisorProcess(
                supervision.resumes()
                        ? SupervisorPipes.attach(directory, supervision.framesHad())
                        : supervision.kept() ? SupervisorPipes.startKept(directory) : SupervisorPipes.start(directory),
                scheduler);
        while (started.size() < supervisor.startedEarlier()) started.add(new StartedProcess());
        observed = new ObservedRanks(rank -> supervisor.post(new NativeMessage(NativeMessage.TRACE, rank, 0)));
    }

    static JobProcesses open(
            Path directory,
            List<Supervisors.RankGroup> ranks,
            NodeStep.Listener listener,
            Scheduler scheduler,
            Heartbeat heartbeat,
            Supervision supervision)
            throws IOException {
        List<NativeMessage> orders = new ArrayList<>();
        if (ranks.stream().anyMatch(Supervisors.RankGroup::readInput))
            orders.add(new NativeMessage(NativeMessage.SHARE_INPUT, 0, 0));
        for (Supervisors.RankGroup group : ranks) {
            byte[] spec = SpecEncoder.encode(group.spec());
            orders.add(new NativeMessage(NativeMessage.ADD_RANKS, group.first(), group.count(), spec));
        }
        SupervisedProcesses processes = new SupervisedProcesses(directory, listener, scheduler, heartbeat, supervision);
        processes.attend();
        if (supervision.kept() && !supervision.resumes()) processes.replay();
        orders.forEach(processes::sendUnlessDone);
        return processes;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Their outcome is the completion of `gone` and `drained`.
    private void attend() {
        supervisor.send(beat());
        Scheduler.Timer beats =
                scheduler.every(heartbeat.interval(), () -> heartbeat.loop().accept(() -> supervisor.post(beat())));
        gone.thenRun(beats::cancel);
        CompletableFuture.allOf(
                        supervisor.readReports(this::onReport).thenRun(this::onSupervisorGone),
                        supervisor.readOutput(this::onOutput))
                .whenComplete((done, error) -> drained.complete(true));
    }

    private NativeMessage beat() {
        LongSupplier leaseLeft = supervision.leaseLeftMillis();
        return new NativeMessage(
                NativeMessage.BEAT,
                leaseLeft == null ? heartbeat.timeout().toMillis() : leaseLeft.getAsLong() + Timing.AFTER_LEASE_MILLIS,
                0);
    }

    /** An earlier agent has given a kept supervisor the orders that begin its step. */
    private void sendUnlessDone(NativeMessage order) {
        if (!supervision.resumes()) supervisor.send(order);
    }

    private void replay() {
        supervisor.send(new NativeMessage(NativeMessage.REPLAY, 0, 0));
    }

    private void onReport(NativeMessage report) {
        int subject = (int) report.first();
        switch (report.kind()) {
            case NativeMessage.RANK_STARTED -> {
                runningRanks.put(subject, ProcessHandle.of(report.second()));
                listener.report(new StepReport.RankStarted(subject));
            }
            case NativeMessage.RANK_ENDED -> {
                runningRanks.remove(subject);
                observed.ended(subject).ifPresent(this::crashed);
                listener.report(new StepReport.RankEnded(subject, waitStatus(report.second())));
            }
            case NativeMessage.UNFINALIZED -> listener.report(new StepReport.Unfinalized(subject));
            case NativeMessage.COMPLETE -> listener.report(new StepReport.Complete());
            case NativeMessage.AT_BARRIER ->
                listener.report(new StepReport.AtBarrier(subject, (int) report.second(), report.bytes()));
            case NativeMessage.ABORTED -> listener.report(new StepReport.Aborted(subject, (int) report.second()));
            case NativeMessage.OBSERVED -> observed.add(subject, report.second(), new String(report.bytes(), UTF_8));
            case NativeMessage.WORDS -> startedProcess(subject).printed(report.bytes());
            case NativeMessage.EXITED -> startedProcess(subject).ended(waitStatus(report.second()), "");
            case NativeMessage.STUB_CALLED -> onStubCalled(report.first(), report.bytes());
            case NativeMessage.ASKED -> listener.report(new StepReport.Asked(report.first(), report.bytes()));
            case NativeMessage.FED -> fed.add(subject != 0);
            case NativeMessage.STALLED -> {
                stopped = true;
                if (supervision.leaseLeftMillis() == null) heartbeat.loop().accept(heartbeat.onStall());
            }
            case NativeMessage.STOPPED -> {
                reportUnseenCrashes();
                finish("");
            }
            case NativeMessage.COMPLAINT ->
                complaint = new String(report.bytes(), UTF_8).strip().replaceFirst("^potluck: ", "");
            default -> throw new AssertionError("unknown report: " + report.kind());
        }
    }

    /** Another rank may notice a crash first and abort the job, whose launcher then kills the wrapper that would have told of it. */
    private void reportUnseenCrashes() {
        for (int rank : runningRanks.keySet()) {
            // Inside MPI, a rank may crash only because the others are gone.
            observed.ended(rank)
                    .filter(state -> state.phase() != RankState.Phase.IN_MPI)
                    .ifPresent(state -> {
                        crashed(state);
                        listener.report(new StepReport.RankEnded(
                                rank,
                                WaitStatus.killedBy(
                                        Objects.requireNonNull(state.stack()).fatalSignal())));
                    });
        }
    }

    private void crashed(RankState rank) {
        listener.report(new StepReport.Crashed(rank, CoreFiles.areWrittenInPlace()));
    }

    private static WaitStatus waitStatus(long raw) {
        int signal = (int) raw & 0x7f;
        return signal == 0 ? WaitStatus.exited((int) (raw >> 8) & 0xff) : WaitStatus.killedBy(signal);
    }

    private synchronized StartedProcess startedProcess(int number) {

        return started.get(number);
    }

    private void onStubCalled(long call, byte[] bytes) {
        String[] hostAndLine = RawText.decode(bytes, 0, bytes.length).split("\0", 2);
        String host = hostAndLine[0];
        if (stubHosts.contains(host) && (calledHosts.add(host) || spawns))
            listener.report(new StepReport.StubCalled(call, host, hostAndLine[1]));
        else supervisor.send(new NativeMessage(NativeMessage.ANSWER_CALL, call, NO_SUCH_HOST));
    }

    private void onSupervisorGone() {
        if (gone.isDone() || detached) return;
        LOG.warn("{}", complaint);
        // The guardian has done this, unless it was killed in the same moment.
        for (Optional<ProcessHandle> rank : runningRanks.values()) {
            rank.ifPresent(program -> {
                program.descendants().forEach(ProcessHandle::destroyForcibly);
                program.destroyForcibly();
            });
        }
        try {
            runningRanks.keySet().forEach(rank -> listener.report(new StepReport.RankEnded(rank, KILLED)));
        } finally {
            finish(complaint);
        }
    }

    private void finish(String lastWords) {
        List<StartedProcess> all;
        synchronized (this) {
            ended = true;
            all = List.copyOf(started);
        }
        gone.complete(true);
        fed.add(false);
        all.forEach(process -> process.ended(KILLED, lastWords));
    }

    private void onOutput(ReusedFrame output) {
        if (!outputIsWanted) return;
        try {
            boolean stderr = output.kind() == NativeMessage.RANK_STDERR;
            listener.output((int) output.numbers().getLong(), stderr, output.bytes(), output.length());
        } catch (IOException e) {
            LOG.debug("nobody takes the job's output any more", e);
            outputIsWanted = false;
        }
    }

    @Override
    public void servePmi(int job) {
        sendUnlessDone(new NativeMessage(NativeMessage.SERVE_PMI, job, 0));
    }

    @Override
    public void endBarrier(int barrier, byte[] pairs) {
        supervisor.post(new NativeMessage(NativeMessage.END_BARRIER, barrier, 0, pairs));
    }

    @Override
    public Path offerStub(Collection<String> hosts, boolean spawn) throws IOException {
        spawns = spawn;
        stubHosts = Set.copyOf(hosts);
        sendUnlessDone(new NativeMessage(NativeMessage.ALLOW_CALLS, hosts.size() * (spawn ? CALLS_FOR_SPAWNS : 1L), 0));
        Path stub = directory.resolve(STUB);
        return supervision.resumes() ? stub : Files.createSymbolicLink(stub, Path.of(NativeProgram.NAME));
    }

    @Override
    public void answerCall(long call, int status, String text) {
        supervisor.post(new NativeMessage(NativeMessage.ANSWER_CALL, call, status & 0xff, text.getBytes(UTF_8)));
    }

    @Override
    public CompletableFuture<Ending> start(ProcessSpec spec, Consumer<String> onWords) throws IOException {
        boolean sandbox = spec.confinement() != null;
        byte[] encoded =
                SpecEncoder.encode(sandbox ? spec : NativeProgram.withRankNames(spec, RawPaths.text(directory)));
        StartedProcess process = new StartedProcess();
        process.tellWordsTo(onWords);
        int number;
        synchronized (this) {
            if (stopped || ended) throw new IOException(stopped ? "the job has ended" : complaint);
            number = started.size();
            started.add(process);
        }
        supervisor.send(new NativeMessage(NativeMessage.START, number, sandbox ? 1 : 0, encoded));
        return endingOf(process);
    }

    @Override
    public Optional<CompletableFuture<Ending>> rejoin(Consumer<String> onWords) {
        StartedProcess process;
        synchronized (this) {
            if (rejoined >= supervisor.startedEarlier()) return Optional.empty();
            process = started.get(rejoined++);
        }
        process.tellWordsTo(onWords);
        replay();
        return Optional.of(endingOf(process));
    }

    /** On another thread, so that what follows from it cannot hold up the reports. */
    private CompletableFuture<Ending> endingOf(StartedProcess process) {
        return process.ending().thenApplyAsync(ending -> ending, task -> scheduler.run(task::run));
    }

    @Override
    public void feed(byte[] chunk) throws IOException, InterruptedException {
        feeding.lockInterruptibly();
        try {
            if (gone.isDone()) throw new IOException("the job has ended");
            supervisor.send(new NativeMessage(NativeMessage.FEED, 0, 0, chunk));
            if (!fed.take()) throw new IOException("no rank takes input any more");
        } finally {
            feeding.unlock();
        }
    }

    @Override
    public void signal(int number) {
        supervisor.post(new NativeMessage(NativeMessage.SIGNAL, number, 0));
    }

    @Override
    public List<RankState> look(RankState.Depth depth) {
        return observed.look(depth);
    }

    @Override
    public long mpiCalls() {
        return observed.mpiCalls();
    }

    @Override
    public LocalSocket visit() throws IOException {
        SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(directory.resolve("socket")));
        try {
            channel.write(ByteBuffer.wrap(new NativeMessage(NativeMessage.ENTER, 0, 0).encode()));
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        return new LocalSocket(channel);
    }

    @Override
    public List<Long> processes(ProcessTree machine) {
        return supervisor.descendants(machine);
    }

    @Override
    public boolean wasStopped() {
        return stopped;
    }

    @Override
    public void stop(Duration grace) {
        stopped = true;
        if (gone.isDone()) return;
        if (supervision.resumes()) replay();
        Scheduler.Timer deadline = scheduler.after(grace.plus(STOP_TIMEOUT), supervisor::kill);
        supervisor.send(new NativeMessage(NativeMessage.STOP, grace.toMillis(), 0));
        gone.join();
        deadline.cancel();
    }

    @Override
    public void drain() {
        drained.join();
    }

    @Override
    public void acknowledge(long frames) {
        if (supervision.kept()) supervisor.post(new NativeMessage(NativeMessage.ACKNOWLEDGE, frames, 0));
    }

    @Override
    public void detach() {
        detached = true;
        supervisor.disconnect();
        gone.complete(true);
        fed.add(false);
    }

    @Override
    public void close() {
        observed.close();
        if (detached) return;
        stop(Duration.ZERO);
        if (supervision.kept()) {
            SupervisorPipes.discard(directory);
            supervisor.disconnect();
        }
        Quietly.deleteTree(directory);
    }
}
