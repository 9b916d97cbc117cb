package potluck.agent.jobnet;

import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.settings.PortRange;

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

    public Lease take() throws IOException {
        if (range == null) return new Lease(0);
        // From the top, since Hydra searches the same ports from the bottom.
        for (int port = range.high(); port >= range.forLaunchers().low(); port--) {
            if (!leased.add(port)) continue;
            try (ServerSocket trial = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return new Lease(port);
            } catch (BindException e) {
                leased.remove(port);
            }
        }
        throw Failure.tryAgain(
                        "no port is free for the job",
                        "all of " + range.forLaunchers() + " are in use",
                        "widen --ports on that node")
                .exception();
    }
}
