package potluck.worker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import potluck.core.allocation.StepReport;
import potluck.node.process.NodeStep;

/** Passes on what the ranks do. When one says that it got no new thread, this adds the node's limit to its stderr. */
final class ThreadLimitHint implements NodeStep.Listener {
    // The C library's words for EAGAIN, and those of Python, Java and dash.
    private static final List<String> SIGNS = List.of(
            "Resource temporarily unavailable",
            "can't start new thread",
            "unable to create native thread",
            "Cannot fork");

    private final NodeStep.Listener next;
    private final String limit;
    private final AtomicBoolean given = new AtomicBoolean();

    ThreadLimitHint(NodeStep.Listener next, String limit) {
        this.next = next;
        this.limit = limit;
    }

    @Override
    public void output(int rank, boolean stderr, byte[] bytes, int length) throws IOException {
        next.output(rank, stderr, bytes, length);
        if (!stderr || given.get()) return;
        String words = new String(bytes, 0, length, ISO_8859_1);
        if (SIGNS.stream().noneMatch(words::contains) || given.getAndSet(true)) return;
        byte[] hint = ((words.endsWith("\n") ? "" : "\n") + "potluck: rank " + rank
                        + " may have reached its node's limit on threads: " + limit + "\n")
                .getBytes(UTF_8);
        next.output(rank, true, hint, hint.length);
    }

    @Override
    public void report(StepReport report) {
        next.report(report);
    }
}
