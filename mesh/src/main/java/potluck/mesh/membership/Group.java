package potluck.mesh.membership;

import java.io.Closeable;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jgroups.Address;
import org.jgroups.JChannel;
import org.jgroups.MergeView;
import org.jgroups.Message;
import org.jgroups.Receiver;
import org.jgroups.View;
import org.jgroups.protocols.UNICAST3;
import org.jgroups.protocols.VERIFY_SUSPECT2;
import org.jgroups.protocols.pbcast.NAKACK2;
import org.jgroups.protocols.pbcast.STABLE;
import org.jgroups.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.mesh.network.Circuits;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;

/** The JGroups channel. No protocol in its stack opens a socket: all go through the agent's circuits. */
final class Group implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Group.class);
    private static final String CLUSTER = "potluck";
    private static final Duration LEAVE_TIMEOUT = Duration.ofSeconds(2);

    // There is a table for each member, which grows when it must.
    private static final int TABLE_ROWS = 4;
    private static final int MESSAGES_IN_ROW = 32;

    private final Roster roster;
    private final Scheduler scheduler;
    private final CircuitTransport transport;
    private final StarHeartbeats failureDetection;
    private final PacedViews views = new PacedViews();
    private final JChannel channel;
    private final GroupRequests requests;
    private volatile boolean closed;

    Group(Roster roster, Circuits circuits, PoolDiscovery discovery, Scheduler scheduler) {
        this.roster = roster;
        this.scheduler = scheduler;
        Incarnation self = Incarnation.of(roster.self());
        transport = new CircuitTransport(self.node(), circuits::send);
        circuits.onMessage(transport::deliver);
        failureDetection = new StarHeartbeats(scheduler, () -> scheduler.run(views::goAlone));
        try {
            channel = new JChannel(
                    transport,
                    discovery,
                    new SteadyMerging(),
                    failureDetection,
                    new VERIFY_SUSPECT2().setTimeout(1000),
                    new NAKACK2()
                            .useMcastXmit(false)
                            .setXmitInterval(2000)
                            .logDiscardMessages(false)
                            .setXmitTableNumRows(TABLE_ROWS)
                            .setXmitTableMsgsPerRow(MESSAGES_IN_ROW),
                    new UNICAST3()
                            .setXmitInterval(2000)
                            .setXmitTableNumRows(TABLE_ROWS)
                            .setXmitTableMsgsPerRow(MESSAGES_IN_ROW),
                    new STABLE().setDesiredAverageGossip(300_000),
                    views.setLeaveTimeout(1000).printLocalAddress(false));
        } catch (Exception e) {
            throw new IllegalStateException("the JGroups stack is wrong", e);
        }
        // With no name of its own, JGroups would ask a name server for one.
        channel.name(self.node().value()).addAddressGenerator(self::logical);
        requests = new GroupRequests(channel, self);
    }

    Messenger.Carrier carrier() {
        return requests;
    }

    /** Returns once messages can pass. Joining the view goes on behind, since a dead coordinator delays it. {@code onNewLead} follows a merge or a change of the coordinator, and must not block. */
    void connect(Scheduler.Task afterMerge, Runnable onNewLead) {
        views.expect(roster.size());
        channel.setReceiver(new Receiver() {
            @Override
            public void receive(Message message) {
                requests.receiveMessage(message);
            }

            @Override
            public void viewAccepted(View view) {
                LOG.info("view {} has {} members", view.getViewId(), view.size());
                Optional<NodeId> before = roster.coordinator();
                roster.viewChanged(
                        view.getMembers().stream()
                                .map(member -> Incarnation.of((UUID) member))
                                .toList(),
                        scheduler.millis());
                if (view instanceof MergeView || !before.equals(roster.coordinator())) onNewLead.run();
                if (view instanceof MergeView) scheduler.run(afterMerge);
            }
        });
        scheduler.run(() -> {
            try {
                channel.connect(CLUSTER);
            } catch (Exception e) {
                if (!closed) LOG.error("cannot join the view", e);
                transport.whenOpen().completeExceptionally(e);
            }
        });
        transport.whenOpen().join();
    }

    /** Also true while there is no view. */
    boolean isCoordinator() {
        View view = channel.getView();
        return view == null || view.getCoord().equals(channel.getAddress());
    }

    void suspect(Collection<Incarnation> gone) {
        List<Address> addresses =
                gone.stream().<Address>map(Incarnation::logical).toList();
        failureDetection.suspectNow(addresses);
    }

    @Override
    public void close() {
        closed = true;
        // A channel that is still joining closes only once that is over, and is in no view that it must leave.
        Duration timeout = channel.isConnected() ? LEAVE_TIMEOUT : Duration.ZERO;
        Futures.within(timeout, scheduler.call(() -> {
            channel.close();
            return true;
        }));
        requests.stop();
    }
}
