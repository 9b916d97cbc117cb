package potluck.node.jobnet;

import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.core.reservation.Timing;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;

/** Sends one job's packets, on a stream to each node that gets any. One thread sends; any may close. */
final class PacketSender implements Closeable {
    private static final long BETWEEN_TRIES_MILLIS = 200;

    private final PeerStreams streams;
    private final Roster roster;
    private final Scheduler scheduler;
    private final Attempt attempt;
    private final long patienceMillis;
    private volatile Consumer<Failure> onBroken;
    private final Map<NodeId, PacketQueue> queues = new ConcurrentHashMap<>();
    private volatile boolean closed;

    PacketSender(
            PeerStreams streams,
            Roster roster,
            Scheduler scheduler,
            Attempt attempt,
            long patienceMillis,
            Consumer<Failure> onBroken) {
        this.streams = streams;
        this.roster = roster;
        this.scheduler = scheduler;
        this.attempt = attempt;
        this.patienceMillis = patienceMillis;
        this.onBroken = onBroken;
    }

    /** The packet is lost if the job has ended at that node, or if too many wait for a node that is out of reach. */
    void send(NodeId to, byte[] packet, int length) throws InterruptedException {
        PacketQueue queue = queues.computeIfAbsent(to, node -> new PacketQueue(() -> connect(node), scheduler));
        if (!closed) queue.send(packet, length);
    }

    private @Nullable PeerStream connect(NodeId to) throws InterruptedException {
        String name = roster.nameOf(to);
        long deadline = scheduler.millis() + Timing.OVERLAY_GIVE_UP_MILLIS + patienceMillis;
        for (; !closed; Thread.sleep(BETWEEN_TRIES_MILLIS)) {
            PeerStream stream = null;
            try {
                stream = streams.open(to, Purpose.PACKETS);
                stream.frames().write(JobProtocol.MESSAGE, Json.write(attempt));
                return stream;
            } catch (IOException e) {
                Quietly.close(stream);
                if (scheduler.millis() >= deadline) fail(unreachable(name, e));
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

    void onBroken(Consumer<Failure> hearer) {
        onBroken = hearer;
    }

    /** Says nothing once the job has ended here. */
    void fail(Failure failure) {
        if (!closed) onBroken.accept(failure);
        close();
    }

    @Override
    public void close() {
        closed = true;
        queues.values().forEach(PacketQueue::close);
    }
}
