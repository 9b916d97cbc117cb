package potluck.node.process;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import potluck.core.allocation.StepReport;
import potluck.core.ranks.RankState;
import potluck.protocol.FrameStream;
import potluck.protocol.job.StepOrder;

/**
 * One node's part in one step, as the step's submitter drives it. {@link SupervisedStep} is the part itself, on whichever
 * node; the submitter calls its own directly, and a worker's through a circuit. Any thread may call it.
 */
public interface NodeStep {
    /** Hears what the part does. Only {@link #output} may block. */
    interface Listener {
        void report(StepReport report);

        /** Whole lines where the rank writes them soon enough. Blocking holds the ranks back. {@code bytes} is reused. */
        void output(int rank, boolean stderr, byte[] bytes, int length) throws IOException;
    }

    /** Talks to a command that is started beside a rank; see {@code native/src/visit.h}. */
    interface Visitor {
        /** Closing {@code end} ends the command. */
        int talk(FrameStream frames, Closeable end) throws IOException;
    }

    /** Never waits for the step's processes or for a peer. What comes of it is reported. */
    void obey(StepOrder order);

    /** Blocks until the ranks that read input have taken {@code chunk}, and fails once none does. An empty chunk ends their input. */
    void feed(byte[] chunk) throws IOException, InterruptedException;

    /** Never blocks, and may never complete. It lacks the ranks that have no observer. */
    CompletableFuture<List<RankState>> look(RankState.Depth depth);

    /** Blocks, and gives what the visitor gives. */
    int visit(Visitor visitor) throws IOException;
}
