package potluck.coordinator.attempt;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import potluck.coordinator.output.OutputFiles;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.Layout;
import potluck.core.allocation.AllocationEvent;
import potluck.core.allocation.Outcome;
import potluck.node.process.NodeStep;
import potluck.platform.Causes;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.spec.JobSpec;

/** Carries the caller's input, or a file, to rank 0 or, as {@code srun} does, to every rank. */
final class StepInput {
    private static final Duration LONG_WAIT = Duration.ofSeconds(10);
    private static final int FILE_CHUNK_BYTES = 1 << 16;

    private final Scheduler scheduler;
    private final JobContext job;
    private final Function<Host, NodeStep> nodes;
    private final boolean isForAll;
    private final boolean resumes;
    private final List<Host> readers;
    private final Set<Host> unstarted;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    StepInput(Scheduler scheduler, JobContext job, Layout layout, boolean resumes, Function<Host, NodeStep> nodes) {
        this.resumes = resumes;
        this.scheduler = scheduler;
        this.job = job;
        this.nodes = nodes;
        isForAll = job.spec().streams().readers() == JobSpec.Readers.EVERY_RANK;
        readers = layout.hosts().stream()
                .filter(host -> isForAll ? host.ranks() > 0 : host.has(0))
                .toList();
        unstarted = new HashSet<>(readers);
    }

    /** Nothing is read until each host that is to get it has a rank. */
    synchronized void rankStarted(int rank) {
        if (unstarted.removeIf(host -> host.has(rank)) && unstarted.isEmpty()) scheduler.run(this::carry);
    }

    CompletableFuture<?> ended() {
        return ended;
    }

    private interface Source {
        /** Empty at the end. */
        byte[] chunk(int index) throws IOException, InterruptedException;
    }

    private void carry() throws InterruptedException {
        OutputFiles files = job.output().files();
        // A step is kept for a later agent only once it has had all its input.
        try (InputStream file = resumes ? null : files.openInput()) {
            carry(file == null ? this::fromCaller : index -> file.readNBytes(FILE_CHUNK_BYTES));
        } catch (IOException e) {
            job.events()
                    .accept(new AllocationEvent.Stop(
                            Outcome.failed(OutputFiles.cannotRead(files.input().orElseThrow(), Causes.of(e)))));
        }
    }

    private void carry(Source source) throws IOException, InterruptedException {
        List<Host> open = readers;
        for (int index = 0; !open.isEmpty(); index++) {
            byte[] chunk = source.chunk(index);
            open = feed(open, chunk);
            if (chunk.length == 0) break;
        }
        ended.complete(true);
    }

    private byte[] fromCaller(int index) throws InterruptedException {
        boolean mayRepeat =
                job.spec().times().retries() > 0 || job.spec().times().savesAndMoves();
        if (index == 0 && job.spec().streams().pty()) job.caller().send(LocalSocket.PTY, "");
        byte[] chunk = job.spec().streams().readers() == JobSpec.Readers.NOBODY
                ? new byte[0]
                : job.caller().stdin(index, mayRepeat);
        if (mayRepeat && !job.caller().canReplayStdin()) job.events().accept(new AllocationEvent.InputSpent());
        return chunk;
    }

    /** Gives the hosts that still take input. */
    private List<Host> feed(List<Host> hosts, byte[] chunk) {
        if (!isForAll) return feed(hosts.get(0), chunk).stream().toList();
        Scheduler.Timer warning = scheduler.after(
                LONG_WAIT,
                () -> job.output()
                        .warnOnce(
                                "warning: srun gives its input to every task, and waits for one that does not read it; if only task 0 should get it, add -i 0"));
        try {
            return scheduler.map(hosts, host -> feed(host, chunk)).stream()
                    .flatMap(Optional::stream)
                    .toList();
        } finally {
            warning.cancel();
        }
    }

    private Optional<Host> feed(Host host, byte[] chunk) {
        try {
            nodes.apply(host).feed(chunk);
            return Optional.of(host);
        } catch (IOException | InterruptedException e) {
            return Optional.empty();
        }
    }
}
