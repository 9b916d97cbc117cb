package potluck.node.jobnet;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.settings.PortRange;
import potluck.protocol.job.JobCommand;

/** Hands out ports within {@code --ports}, so that two jobs that start together never pick the same. */
public final class PortLeases {
    /** Steps that run side by side take these in turn. */
    public static final int MEETING_PORTS = 8;

    private static final int FIRST_MEETING_PORT = 12_000;
    private static final int MEETING_BLOCKS = 2000;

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

    /**
     * The first of {@link #MEETING_PORTS} ports in a row on which a job's ranks can meet, or 0. They lie below those that the kernel gives out,
     * and are tried from a random place, since another agent of this machine may be choosing too.
     */
    public Lease takeForMeeting() {
        int start = ThreadLocalRandom.current().nextInt(MEETING_BLOCKS);
        for (int i = 0; i < MEETING_BLOCKS; i++) {
            int first = FIRST_MEETING_PORT + (start + i) % MEETING_BLOCKS * MEETING_PORTS;
            if (!leased.add(first)) continue;
            if (IntStream.range(first, first + MEETING_PORTS).allMatch(PortLeases::isFree)) return new Lease(first);
            leased.remove(first);
        }
        return new Lease(0);
    }

    /** As Open MPI binds it, which fails while a closed connection lingers there. It would then wait for ever. */
    private static boolean isFree(int port) {
        try (Socket trial = new Socket(Proxy.NO_PROXY)) {
            trial.setReuseAddress(false);
            trial.bind(new InetSocketAddress(port));
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public Lease takeFor(JobCommand command) throws IOException {
        if (range == null || command.portVariables().isEmpty()) return new Lease(0);
        // From the top, since Hydra searches the same ports from the bottom.
        for (int port = range.high(); port >= range.low(); port--) {
            if (!leased.add(port)) continue;
            if (isFree(port)) return new Lease(port);
            leased.remove(port);
        }
        throw Failure.tryAgain(
                        "no port is free for the job",
                        "all of " + range + " are in use, or were within the last minute",
                        "wait a minute, or widen --ports on that node")
                .exception();
    }
}
