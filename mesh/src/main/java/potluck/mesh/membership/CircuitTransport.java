package potluck.mesh.membership;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jgroups.Address;
import org.jgroups.Message;
import org.jgroups.PhysicalAddress;
import org.jgroups.protocols.TP;
import org.jgroups.util.ByteArrayDataInputStream;
import org.jgroups.util.Util;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.mesh.identity.Credential;
import potluck.platform.host.Ipv4;
import potluck.platform.host.Nic;

/**
 * JGroups' transport, over the agent's circuits. Unlike JGroups' own TCP it shares one port with jobs and
 * staging, follows a node across addresses, and ties each message's source to the sender's certificate.
 */
final class CircuitTransport extends TP {
    private static final Logger LOG = LoggerFactory.getLogger(CircuitTransport.class);
    private static final short PROTOCOL_ID = 1101;

    // JGroups' own version and a byte of flags.
    private static final int PREAMBLE = 3;
    private static final int MAX_THREADS = 200;

    private final NodeId self;
    private final BiConsumer<NodeId, byte[]> circuits;
    private final CompletableFuture<Boolean> open = new CompletableFuture<>();

    CircuitTransport(NodeId self, BiConsumer<NodeId, byte[]> circuits) {
        this.self = self;
        this.circuits = circuits;
        setId(PROTOCOL_ID);
        setBindAddress(Ipv4.toInet(Nic.LOOPBACK.address()));
        setBundlerType("no-bundler");

        getThreadPool().setMinThreads(0).setMaxThreads(MAX_THREADS).setKeepAliveTime(20_000);
        time_service_interval = 5000;
        use_vthreads = false;
    }

    /** Completes when messages can pass, which is before there is a view. */
    CompletableFuture<Boolean> whenOpen() {
        return open;
    }

    /** Diagnostics would listen on a socket of their own, around TLS. */
    @Override
    protected void startDiagnostics() {}

    @Override
    protected void handleConnect() {
        open.complete(true);
    }

    @Override
    public boolean supportsMulticasting() {
        return false;
    }

    @Override
    protected PhysicalAddress getPhysicalAddress() {
        return Incarnation.physical(self);
    }

    @Override
    public void sendUnicast(PhysicalAddress destination, byte[] data, int offset, int length) {
        sendTo(destination, data, offset, length);
    }

    @Override
    protected void sendTo(Address destination, byte[] data, int offset, int length) {
        NodeId node = Incarnation.nodeOf(destination);
        if (open.isDone() && !node.equals(self))
            circuits.accept(node, Arrays.copyOfRange(data, offset, offset + length));
    }

    @Override
    protected void sendToAll(byte[] data, int offset, int length) {
        List<Address> everyone;
        synchronized (members) {
            everyone = List.copyOf(members);
        }
        everyone.forEach(member -> sendTo(member, data, offset, length));
    }

    void deliver(Credential sender, byte[] data) {
        if (!open.isDone()) return;
        try {
            Message message = parse(sender, data);
            if (unicastDestMismatch(message.dest())) return;
            // Nothing that handles these blocks, so they are spared the wait for a thread of JGroups.
            if (message.isFlagSet(Message.Flag.NO_RELIABILITY))
                passMessageUp(message, true, message.dest() == null, true);
            else msg_processing_policy.process(message, message.isFlagSet(Message.Flag.OOB));
        } catch (IOException | RuntimeException e) {
            LOG.warn("dropped a message from {}: {}", sender.node(), e.toString());
        }
    }

    static Message parse(Credential sender, byte[] data) throws IOException {
        try {
            Message message = Util.readMessage(new ByteArrayDataInputStream(data, PREAMBLE, data.length - PREAMBLE));
            if (Incarnation.nodeOf(message.src()).equals(sender.node())) return message;
        } catch (ClassNotFoundException | RuntimeException e) {
            throw new IOException("not a message of JGroups", e);
        }
        throw new ProtocolException("it names another source");
    }
}
