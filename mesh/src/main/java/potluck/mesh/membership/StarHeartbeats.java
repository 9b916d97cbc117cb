package potluck.mesh.membership;

import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jgroups.Address;
import org.jgroups.EmptyMessage;
import org.jgroups.Message;
import org.jgroups.View;
import org.jgroups.protocols.FD_ALL3;
import org.jspecify.annotations.Nullable;
import potluck.core.reservation.Timing;
import potluck.platform.time.Clock;

/**
 * JGroups' failure detection, with fewer heartbeats. While a member hears one that comes before it in the view, usually the
 * coordinator, it only answers that one's heartbeats, and trusts it to watch the rest. When the coordinator falls silent, the
 * first few members find out among themselves who is next, and that one sends to everyone. The others wait for it. One that hears
 * nobody for long has been cut off or dropped. It starts a view of its own, which can then be merged.
 */
final class StarHeartbeats extends FD_ALL3 {
    private static final short PROTOCOL_ID = 1103;

    private static final long MILLIS_PER_NEW_CIRCUIT = 25;

    private final Clock clock;
    private final Runnable goAlone;
    private volatile List<Address> view = List.of();
    private volatile int place;
    // Of those before this one.
    private final Map<Address, Long> heardAt = new ConcurrentHashMap<>();
    private volatile long ledAt;
    private volatile long leadingSince;
    private volatile boolean isLeading;

    StarHeartbeats(Clock clock, Runnable goAlone) {
        this.goAlone = goAlone;
        this.clock = clock;
        setId(PROTOCOL_ID);
        setInterval(Timing.HEARTBEAT_MILLIS);
        setTimeout(Timing.MEMBER_SILENCE_MILLIS);
    }

    /** Saves the wait for a member that is known to be gone. JGroups still asks it before it believes that. */
    void suspectNow(List<Address> gone) {
        suspect(gone);
    }

    @Override
    protected void handleViewChange(View changed) {
        place = changed.getMembers().indexOf(local_addr);
        boolean hasNewCoordinator = view.isEmpty() || !view.get(0).equals(changed.getCoord());
        view = changed.getMembers();
        heardAt.keySet().retainAll(view);
        if (hasNewCoordinator) {
            heard(changed.getCoord());
        }
        super.handleViewChange(changed);
    }

    @Override
    protected void update(Address sender, boolean isHeartbeat, boolean onlyIfNew) {
        super.update(sender, isHeartbeat, onlyIfNew);
        List<Address> current = view;
        if (current.isEmpty() || place == 0 || !(isHeartbeat || current.get(0).equals(sender))) return;
        int senders = current.indexOf(sender);
        if (senders < 0 || senders >= place) return;
        heard(sender);
        // Sent now, it takes the acknowledgements of the circuit and of TCP along.
        if (isHeartbeat) sendHeartbeat(sender);
    }

    private void heard(Address earlier) {
        ledAt = clock.millis();
        heardAt.put(earlier, ledAt);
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
        int own = current.indexOf(local_addr);
        OptionalInt leader = heardAt.entrySet().stream()
                .filter(heard -> clock.millis() - heard.getValue() <= Timing.LEADER_TRUSTED_MILLIS)
                .mapToInt(heard -> current.indexOf(heard.getKey()))
                .filter(index -> index >= 0 && index < own)
                .min();
        if (leader.isPresent()) {
            isLeading = false;
            trust(current.subList(leader.getAsInt() + 1, current.size()));
            return;
        }
        long silentMillis = clock.millis() - ledAt;
        if (own > 0 && silentMillis > Timing.GO_ALONE_MILLIS + current.size() * MILLIS_PER_NEW_CIRCUIT) {
            goAlone.run();
            return;
        }
        int few = Math.min(current.size(), Timing.SMALL_POOL);
        if (own >= few) trust(current.subList(1, current.size()));
        // Making a circuit to everyone is too much work to do for one late heartbeat.
        else if (own == 0 || silentMillis > Timing.LEADER_TRUSTED_MILLIS + own * Timing.HEARTBEAT_MILLIS)
            lead(current, own);
        else {
            current.subList(0, few).stream()
                    .filter(member -> !member.equals(local_addr))
                    .forEach(this::sendHeartbeat);
            trust(current.subList(few, current.size()));
        }
    }

    /** One that takes over has yet to make its circuits, and gives the others time for that. */
    private void lead(List<Address> current, int own) {
        if (!isLeading) leadingSince = clock.millis();
        isLeading = true;
        // A few at a time, or its heartbeats to those that it has reached would be late.
        long reached =
                Timing.SMALL_POOL + (clock.millis() - leadingSince + Timing.HEARTBEAT_MILLIS) / MILLIS_PER_NEW_CIRCUIT;
        if (reached >= current.size()) sendHeartbeat(null);
        else current.subList(own + 1, (int) reached).forEach(this::sendHeartbeat);
        if (reached < current.size() + Timing.HEARTBEAT_MILLIS / MILLIS_PER_NEW_CIRCUIT
                && current.size() > Timing.SMALL_POOL) trust(current.subList(own + 1, current.size()));
    }

    private void trust(List<Address> members) {
        for (Address member : members) {
            super.update(member, false, false);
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
