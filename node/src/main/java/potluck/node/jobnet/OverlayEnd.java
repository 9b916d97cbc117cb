package potluck.node.jobnet;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.network.PeerStream;
import potluck.platform.lasting.Descriptor;
import potluck.platform.lasting.LastingProcess;
import potluck.protocol.ReusedFrame;

/** This node's end of one job's overlay network: it carries packets between the job's namespace and the circuits. */
public final class OverlayEnd implements Closeable {
    /** The kind of frame that holds an IP packet. */
    static final char PACKET = 'p';

    private final OverlayPlan plan;
    private final NodeId self;
    private final LastingProcess namespace;
    private final PacketSender sender;
    private final Runnable onClose;
    private final Set<PeerStream> incoming = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    OverlayEnd(OverlayPlan plan, NodeId self, LastingProcess namespace, PacketSender sender, Runnable onClose) {
        this.plan = plan;
        this.self = self;
        this.namespace = namespace;
        this.sender = sender;
        this.onClose = onClose;
    }

    /** For {@link ProcessSpec#network}. */
    public String location() {
        return namespace.location();
    }

    private Descriptor device() {
        return namespace.descriptors().get(0);
    }

    /** From now on {@code hearer} is told if a node cannot be reached. */
    public void onBroken(Consumer<Failure> hearer) {
        sender.onBroken(hearer);
    }

    boolean has(NodeId node) {
        return plan.nodes().contains(node);
    }

    /** Until it is closed. While a peer is slow this waits, and so the job's own TCP does. */
    void send() throws InterruptedException {
        ByteBuffer read = Descriptor.buffer(OverlayPlan.MTU);
        byte[] packet = new byte[OverlayPlan.MTU];
        try {
            while (true) {
                device().read(read);
                int length = read.limit();
                read.get(packet, 0, length);
                NodeId to = plan.destination(self, packet, length);
                if (to != null && !to.equals(self)) sender.send(to, packet, length);
            }
        } catch (IOException e) {
            sender.fail(Failure.tryAgain(
                    "the job's network is gone", "the process that held it was killed", "run the job again"));
        }
    }

    void receive(PeerStream stream, Runnable onBadPacket) throws IOException {
        incoming.add(stream);
        ByteBuffer written = Descriptor.buffer(OverlayPlan.MTU);
        try {
            if (closed) return;
            // The kernel takes a packet at once, and refuses only one that it would drop anyway.
            stream.takeFrames(new ReusedFrame(0), packet -> {
                if (self.equals(plan.destination(stream.peer().node(), packet.bytes(), packet.length())))
                    device().write(written.clear()
                            .put(packet.bytes(), 0, packet.length())
                            .flip());
                else onBadPacket.run();
            });
        } finally {
            incoming.remove(stream);
        }
    }

    @Override
    public void close() {
        closed = true;
        onClose.run();
        sender.close();
        incoming.forEach(PeerStream::close);
        namespace.close();
    }
}
