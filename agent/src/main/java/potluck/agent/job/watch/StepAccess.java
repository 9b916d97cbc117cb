package potluck.agent.job.watch;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import potluck.agent.job.plan.Host;
import potluck.core.ranks.RankState;
import potluck.protocol.FrameStream;

/** The way to one running step's ranks, on any of its hosts. */
public interface StepAccess {
    /** Talks to a command that is started beside a rank; see {@code native/src/visit.h}. */
    interface Visitor {
        /** Closing {@code end} ends the command. */
        int talk(FrameStream frames, Closeable end) throws IOException;
    }

    /** Never blocks, and may never complete. It lacks the ranks that have no observer. */
    CompletableFuture<List<RankState>> look(Host host, RankState.Depth depth);

    /** Blocks, and gives what the visitor gives. */
    int visit(Host host, Visitor visitor) throws IOException;
}
