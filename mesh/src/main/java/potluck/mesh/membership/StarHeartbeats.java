package potluck.mesh.membership;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jgroups.Address;
import org.jgroups.EmptyMessage;
import org.jgroups.Message;
import org.jgroups.View;
import org.jgroups.protocols.FD_ALL3;
import org.jspecify.annotations.Nullable;
import potluck.platform.time.Clock;

/**
 * JGroups' failure detection, with fewer heartbeats. While a member hears the coordinator, it only answers that one's
 * heartbeats, and trusts it to watch the rest. Only while the coordinator is silent does it send to everyone.
 */
final class StarHeartbeats extends FD_ALL3 {
    private static final short PROTOCOL_ID = 1103;
    private static final long INTERVAL_MILLIS = 2000;
    private static final long TRUSTED_FOR_MILLIS = 3000;
    private static final long TIMEOUT_MILLIS = 8000;

    private final Clock clock;
    private volatile List<Address> view = List.of();
    private volatile long coordinatorHeardAt;

    StarHeartbeats(Clock clock) {
        this.clock = clock;
        setId(PROTOCOL_ID);
        setInterval(INTERVAL_MILLIS);
        setTimeout(TIMEOUT_MILLIS);
    }

    /** Saves the wait for a member that is known to be gone. JGroups still asks it before it believes that. */
    void suspectNow(List<Address> gone) {
        suspect(gone);
    }

    @Override
    protected void handleViewChange(View changed) {
        view = changed.getMembers();
        coordinatorHeardAt = clock.millis();
        super.handleViewChange(changed);
    }

    @Override
    protected void update(Address sender, boolean isHeartbeat, boolean onlyIfNew) {
        super.update(sender, isHeartbeat, onlyIfNew);
        List<Address> current = view;
        if (current.isEmpty() || !current.get(0).equals(sender)) return;
        coordinatorHeardAt = clock.millis();
        // Sent now, it takes the acknowledgements of the circuit and of TCP along.
        if (isHeartbeat) sendHeartbeat(sender);
    }

    @Override
    protected void startHeartbeatSender() {
        lock.lock();
        try {
            if (!isHeartbeatSenderRunning())
                heartbeat_sender = timer.scheduleWithFixedDelay(this::beat, 0, interval, TimeUnit.MILLISECONDS, false);
        } finally {
            lock.unlock();
        }
    }

    private void beat() {
        List<Address> current = view;
        if (current.get(0).equals(local_addr) || clock.millis() - coordinatorHeardAt > TRUSTED_FOR_MILLIS) {
            sendHeartbeat(null);
            return;
        }
        for (Address member : current.subList(1, current.size())) {
            update(member, false, false);
            unsuspect(member);
        }
    }

    /** Null is JGroups' address for everyone. */
    private void sendHeartbeat(@Nullable Address to) {
        down_prot.down(new EmptyMessage(to)
                .setFlag(Message.Flag.OOB, Message.Flag.NO_RELIABILITY)
                .setFlag(Message.TransientFlag.DONT_LOOPBACK)
                .putHeader(id, new HeartbeatHeader()));
    }
}
