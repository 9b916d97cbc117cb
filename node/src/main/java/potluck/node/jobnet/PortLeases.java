package potluck.node.jobnet;

import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.settings.PortRange;
import potluck.protocol.job.JobCommand;

/** Hands out ports within {@code --ports}, so that two jobs that start together never pick the same. */
public final class PortLeases {
    private final @Nullable PortRange range;
    private final Set<Integer> leased = ConcurrentHashMap.newKeySet();

    /** A port that was free a moment ago, or 0 if any port will do. */
    public final class Lease implements Closeable {
        private final int port;

        private Lease(int port) {
            this.port = port;
        }

        public int port() {
            return port;
        }

        @Override
        public void close() {
            leased.remove(port);
        }
    }

    public PortLeases(@Nullable PortRange range) {
        this.range = range;
    }

    public Lease takeFor(JobCommand command) throws IOException {
        if (range == null || command.portVariables().isEmpty()) return new Lease(0);
        // From the top, since Hydra searches the same ports from the bottom.
        for (int port = range.high(); port >= range.low(); port--) {
            if (!leased.add(port)) continue;
            // As Open MPI binds it, which fails while a closed connection lingers there. It would then wait for ever.
            try (Socket trial = new Socket(Proxy.NO_PROXY)) {
                trial.setReuseAddress(false);
                trial.bind(new InetSocketAddress(port));
                return new Lease(port);
            } catch (BindException e) {
                leased.remove(port);
            }
        }
        throw Failure.tryAgain(
                        "no port is free for the job",
                        "all of " + range + " are in use, or were within the last minute",
                        "wait a minute, or widen --ports on that node")
                .exception();
    }
}
