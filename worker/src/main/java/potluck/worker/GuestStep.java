package potluck.worker;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import potluck.core.allocation.StepReport;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.Purpose;
import potluck.node.process.NodeStep;
import potluck.node.process.StepSite;
import potluck.node.process.SupervisedStep;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;

/** One step of another node's job on this worker: it carries the step's reports and output to the submitter, and its input back. */
final class GuestStep implements NodeStep.Listener {
    private final Scheduler scheduler;
    private final SubmitterLink submitter;
    private final int number;
    private final long firstFrame;
    private final SupervisedStep step;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final Object printing = new Object();
    private @Nullable PeerStream output;

    GuestStep(Scheduler scheduler, SubmitterLink submitter, int number, long firstFrame, StepSite site) {
        this.firstFrame = firstFrame;
        this.scheduler = scheduler;
        this.submitter = submitter;
        this.number = number;
        step = new SupervisedStep(scheduler, site, this);
    }

    SupervisedStep step() {
        return step;
    }

    /** Completes when it has been ordered to end, and nothing is left of it. */
    CompletableFuture<Boolean> ended() {
        return ended;
    }

    @Override
    public void report(StepReport report) {
        if (!(report instanceof StepReport.Drained)) {
            submitter.send(new JobProtocol.FromStep(number, report));
            return;
        }
        try (step) {
            submitter.send(new JobProtocol.StepEnded(number, endOutput()));
        } finally {
            ended.complete(true);
        }
    }

    @Override
    public void output(int rank, boolean stderr, byte[] bytes, int length) throws IOException {
        byte[] prefix = ByteBuffer.allocate(Integer.BYTES).putInt(rank).array();
        synchronized (printing) {
            if (output == null) output = submitter.open(Purpose.JOB_OUTPUT, number, firstFrame);
            output.frames().write(stderr ? JobProtocol.STDERR : JobProtocol.STDOUT, prefix, bytes, 0, length);
        }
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

    void feed(byte[] chunk) {
        scheduler.run(() -> {
            boolean isTaken = true;
            try {
                step.feed(chunk);
            } catch (IOException e) {
                isTaken = false;
            }
            submitter.send(new JobProtocol.InputTaken(number, isTaken));
        });
    }

    /** Blocks until either end has hung up. */
    void visit() {
        try {
            step.visit((command, end) -> {
                try (PeerStream stream = submitter.open(Purpose.JOB_VISIT, number)) {
                    scheduler.run(() -> {
                        try (end) {
                            stream.frames().passTo(command);
                        }
                    });
                    command.passTo(stream.frames());
                }
                return 0;
            });
        } catch (IOException e) {
            // The submitter finds the stream closed, or never opened.
        }
    }
}
