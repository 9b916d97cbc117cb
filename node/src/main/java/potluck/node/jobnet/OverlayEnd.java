package potluck.node.jobnet;

import java.io.Closeable;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.mesh.network.PeerStream;
import potluck.node.process.JobNamespaces;
import potluck.node.process.NamespaceHolder;
import potluck.protocol.ReusedFrame;

/** This node's end of one job's overlay network: it carries packets between the job's namespace and the circuits. */
public final class OverlayEnd implements Closeable {
    private final OverlayPlan plan;
    private final NodeId self;
    private final NamespaceHolder namespace;
    private final PacketSender sender;
    private final Runnable onClose;
    private final Set<PeerStream> incoming = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    OverlayEnd(OverlayPlan plan, NodeId self, NamespaceHolder namespace, PacketSender sender, Runnable onClose) {
        this.plan = plan;
        this.self = self;
        this.namespace = namespace;
        this.sender = sender;
        this.onClose = onClose;
    }

    /** For {@link ProcessSpec#namespaces}. */
    public String location() {
        return namespace.location();
    }

    boolean has(NodeId node) {
        return plan.nodes().contains(node);
    }

    /** Until it is closed. While a peer is slow this waits, and so the job's own TCP does. */
    void send() throws InterruptedException {
        ReusedFrame packet = new ReusedFrame(0);
        try {
            while (true) {
                namespace.frames().read(packet);
                NodeId to = plan.destination(self, packet.bytes(), packet.length());
                if (to != null && !to.equals(self)) sender.send(to, packet.bytes(), packet.length());
            }
        } catch (IOException e) {
            sender.fail(Failure.tryAgain(
                    "the job's network is gone", "the process that held it was killed", "run the job again"));
        }
    }

    void receive(PeerStream stream, Runnable onBadPacket) throws IOException {
        incoming.add(stream);
        ReusedFrame packet = new ReusedFrame(0);
        try {
            while (!closed) {
                stream.frames().read(packet);
                if (self.equals(plan.destination(stream.peer().node(), packet.bytes(), packet.length())))
                    namespace.frames().write(JobNamespaces.PACKET, packet.bytes(), 0, packet.length());
                else onBadPacket.run();
            }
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
