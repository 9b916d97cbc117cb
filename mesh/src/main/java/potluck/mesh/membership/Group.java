package potluck.mesh.membership;

import java.io.Closeable;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jgroups.BytesMessage;
import org.jgroups.JChannel;
import org.jgroups.Message;
import org.jgroups.Receiver;
import org.jgroups.View;
import org.jgroups.protocols.MERGE3;
import org.jgroups.protocols.UNICAST3;
import org.jgroups.protocols.VERIFY_SUSPECT2;
import org.jgroups.protocols.pbcast.GMS;
import org.jgroups.protocols.pbcast.NAKACK2;
import org.jgroups.protocols.pbcast.STABLE;
import org.jgroups.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.mesh.network.Circuits;
import potluck.platform.time.Background;
import potluck.platform.time.Futures;

/** The JGroups channel. No protocol in its stack opens a socket: all go through the agent's TLS links. */
final class Group implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Group.class);
    private static final String CLUSTER = "potluck";

    private final MeshTransport transport;
    private final JChannel channel;

    Group(Roster roster, Circuits circuits, Supplier<List<NodeId>> candidates, BiConsumer<NodeId, byte[]> receiver) {
        NodeInfo self = roster.self();
        transport = new MeshTransport(self.id(), circuits::send);
        circuits.onMessage(transport::deliver);
        try {
            channel = new JChannel(
                    transport,
                    new PoolDiscovery(roster, candidates),
                    new MERGE3().setMinInterval(1000).setMaxInterval(2000),
                    new StarFailureDetection(),
                    new VERIFY_SUSPECT2().setTimeout(500),
                    new NAKACK2().useMcastXmit(false).setXmitInterval(2000).logDiscardMessages(false),
                    new UNICAST3().setXmitInterval(1000),
                    new STABLE().setDesiredAverageGossip(300_000),
                    new GMS()
                            .setJoinTimeout(2000)
                            .setMaxJoinAttempts(4)
                            .setLeaveTimeout(1000)
                            .printLocalAddress(false));
        } catch (Exception e) {
            throw new IllegalStateException("the JGroups stack is wrong", e);
        }
        // With no name of its own, JGroups would ask a name server for one.
        channel.name(self.id().value())
                .addAddressGenerator(() -> Incarnation.of(self).logical());
        channel.setReceiver(new Receiver() {
            @Override
            public void receive(Message message) {
                int start = message.getOffset();
                receiver.accept(
                        Incarnation.nodeOf(message.src()),
                        Arrays.copyOfRange(message.getArray(), start, start + message.getLength()));
            }

            @Override
            public void viewAccepted(View view) {
                LOG.info("view {} has {} members", view.getViewId(), view.size());
                roster.viewChanged(view.getMembers().stream()
                        .map(member -> Incarnation.of((UUID) member))
                        .collect(Collectors.toSet()));
            }
        });
    }

    /** Returns once messages can pass. Joining the view goes on behind, since a dead coordinator delays it. */
    void connect() {
        Background.run(() -> {
            try {
                channel.connect(CLUSTER);
            } catch (Exception e) {
                LOG.error("cannot join the view", e);
                transport.whenOpen().completeExceptionally(e);
            }
        });
        transport.whenOpen().join();
    }

    /** To any node, in the view or not. Nothing is sent again: those who use this repeat what matters. */
    void send(NodeId node, byte[] payload) {
        if (!transport.whenOpen().isDone()) return;
        channel.down(new BytesMessage(Incarnation.physical(node), payload)
                .setFlag(Message.Flag.OOB, Message.Flag.NO_RELIABILITY));
    }

    boolean isCoordinator() {
        View view = channel.getView();
        return view == null || view.getCoord().equals(channel.getAddress());
    }

    @Override
    public void close() {
        if (!channel.isConnected()) return;
        Futures.within(Duration.ofSeconds(2), Background.call(channel::disconnect));
    }
}
