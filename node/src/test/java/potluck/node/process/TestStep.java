package potluck.node.process;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import potluck.core.Ending;
import potluck.core.RawText;
import potluck.core.WaitStatus;
import potluck.core.allocation.StepReport;
import potluck.protocol.process.ProcessSpec;

/** A step under a real supervisor, and all that it has reported. */
final class TestStep implements NodeStep.Listener, AutoCloseable {
    static final JobIdentity GUEST = new JobIdentity("guest", "ada", 4321, "/home/ada");

    record StubCall(String host, String line) {}

    final Path directory;
    final JobProcesses processes;
    final Map<Integer, WaitStatus> statuses = new ConcurrentHashMap<>();
    final BlockingQueue<StubCall> stubCalls = new LinkedBlockingQueue<>();
    volatile long lastCall;
    volatile int barrier;
    final BlockingQueue<String> arrivals = new LinkedBlockingQueue<>();
    final Map<Integer, Integer> aborts = new ConcurrentHashMap<>();
    final Set<Integer> unfinalized = ConcurrentHashMap.newKeySet();
    final BlockingQueue<Integer> startedRanks = new LinkedBlockingQueue<>();
    final BlockingQueue<String> pieces = new LinkedBlockingQueue<>();

    /** Output waits while a test holds this. */
    final Semaphore outputGate = new Semaphore(1);

    private final Map<Integer, String> stdouts = new ConcurrentHashMap<>();
    private final Map<Integer, String> stderrs = new ConcurrentHashMap<>();

    TestStep(Supervisors supervisors, int first, int count, ProcessSpec rank) throws IOException {
        directory = supervisors.newDirectory();
        processes = supervisors.open(
                directory, List.of(new Supervisors.RankGroup(first, count, rank, false)), this, Supervision.USUAL);
    }

    static ProcessSpec.Builder command(String... words) {
        return ProcessSpec.of(List.of(words)).environment(List.of(ProcessSpec.Variable.set("PATH", "/usr/bin:/bin")));
    }

    static ProcessSpec.Builder script(String text) {
        return command("sh", "-c", text);
    }

    static ProcessSpec.Builder direct(int first, int count) {
        return ProcessSpec.of(JobProcesses.directCommand(first, count));
    }

    static void soon(Runnable assertion) {
        await().pollInterval(Duration.ofMillis(10)).atMost(20, SECONDS).untilAsserted(assertion::run);
    }

    CompletableFuture<Ending> start(ProcessSpec spec) throws IOException {
        return processes.start(spec, words -> {});
    }

    /** Gives how {@code launcher} ended, once all output has come. */
    Ending run(ProcessSpec launcher) throws Exception {
        Ending ending = start(launcher).get(30, SECONDS);
        finish();
        return ending;
    }

    void finish() {
        processes.stop(Duration.ZERO);
        processes.drain();
    }

    String stdout(int rank) {
        return stdouts.getOrDefault(rank, "");
    }

    String stderr(int rank) {
        return stderrs.getOrDefault(rank, "");
    }

    @Override
    public void output(int rank, boolean stderr, byte[] bytes, int length) {
        outputGate.acquireUninterruptibly();
        outputGate.release();
        String text = RawText.decode(bytes, 0, length);
        pieces.add(text);
        (stderr ? stderrs : stdouts).merge(rank, text, String::concat);
    }

    @Override
    public void report(StepReport report) {
        if (report instanceof StepReport.RankStarted started) startedRanks.add(started.rank());
        if (report instanceof StepReport.RankEnded ended) statuses.put(ended.rank(), ended.status());
        if (report instanceof StepReport.Unfinalized left) unfinalized.add(left.rank());
        if (report instanceof StepReport.Aborted abort) aborts.put(abort.rank(), abort.status());
        if (report instanceof StepReport.AtBarrier arrival) {
            barrier = arrival.barrier();
            arrivals.add(RawText.decode(arrival.pairs(), 0, arrival.pairs().length));
        }
        if (report instanceof StepReport.StubCalled call) {
            lastCall = call.call();
            stubCalls.add(new StubCall(call.host(), call.line()));
        }
    }

    @Override
    public void close() {
        outputGate.release();
        processes.close();
    }
}
