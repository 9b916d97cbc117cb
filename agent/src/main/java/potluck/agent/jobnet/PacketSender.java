package potluck.agent.jobnet;

import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.agent.process.JobNamespaces;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.time.Clock;
import potluck.protocol.job.JobProtocol;

/** Sends one job's packets, on a stream to each node that gets any. One thread sends; any may close. */
final class PacketSender implements Closeable {
    // Longer than the leases take to notice a node that is lost, which they can tell from one that only lacks a way
    // here.
    private static final long PATIENCE_MILLIS = 9000;
    private static final long BETWEEN_TRIES_MILLIS = 200;

    private final PeerStreams streams;
    private final Roster roster;
    private final Clock clock;
    private final Attempt attempt;
    private final Consumer<Failure> onBroken;
    private final Map<NodeId, PeerStream> open = new ConcurrentHashMap<>();
    private volatile boolean closed;

    PacketSender(PeerStreams streams, Roster roster, Clock clock, Attempt attempt, Consumer<Failure> onBroken) {
        this.streams = streams;
        this.roster = roster;
        this.clock = clock;
        this.attempt = attempt;
        this.onBroken = onBroken;
    }

    /** The packet is lost if the job has ended at that node, or the circuit has. */
    void send(NodeId to, byte[] packet, int length) throws InterruptedException {
        PeerStream stream = open.containsKey(to) ? open.get(to) : connect(to);
        try {
            if (stream != null) stream.frames().write(JobNamespaces.PACKET, packet, 0, length);
        } catch (IOException e) {
            Quietly.close(open.remove(to));
        }
    }

    private @Nullable PeerStream connect(NodeId to) throws InterruptedException {
        String name = roster.nameOf(to);
        for (long deadline = clock.millis() + PATIENCE_MILLIS; !closed; Thread.sleep(BETWEEN_TRIES_MILLIS)) {
            try {
                PeerStream stream = streams.open(to, Purpose.PACKETS);
                open.put(to, stream);
                if (closed) stream.close();
                stream.frames().write(JobProtocol.MESSAGE, Json.write(attempt));
                return stream;
            } catch (IOException e) {
                if (clock.millis() >= deadline) fail(unreachable(name, e));
            }
        }
        return null;
    }

    private Failure unreachable(String name, IOException error) {
        return Failure.tryAgain(
                roster.self().name() + " cannot reach " + name + ", and no member relays between them",
                Causes.of(error),
                "on a member that both can dial, run `potluck stop` and `potluck start --relay`; or leave one out with --exclude");
    }

    /** Says nothing once the job has ended here. */
    void fail(Failure failure) {
        if (!closed) onBroken.accept(failure);
        close();
    }

    @Override
    public void close() {
        closed = true;
        open.values().forEach(PeerStream::close);
    }
}
