package potluck.mesh.membership;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jgroups.Address;
import org.jgroups.BytesMessage;
import org.jgroups.Event;
import org.jgroups.Message;
import org.jgroups.View;
import org.jgroups.protocols.FailureDetection;
import org.jgroups.stack.Protocol;
import org.jgroups.util.MessageBatch;
import org.jspecify.annotations.Nullable;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;

/**
 * Finds dead members with two messages for each member, where FD_ALL3 sends one for each pair. The
 * coordinator pings everyone. Only while it is silent do the others ping each other, to learn who is first
 * among the living; that one reports the dead.
 */
final class StarFailureDetection extends Protocol {
    private static final short PROTOCOL_ID = 1103;
    private static final Duration INTERVAL = Duration.ofSeconds(2);
    private static final long UNEASY_MILLIS = 3000;
    private static final long TIMEOUT_MILLIS = 5500;
    private static final byte PING = 1;
    private static final byte PONG = 2;

    // When the oldest unanswered ping went to each member.
    private final Map<Address, Long> pingedAt = new ConcurrentHashMap<>();
    private volatile List<Address> members = List.of();
    private volatile long coordinatorHeardAt;
    private long tickedAt;
    private Background.@Nullable Alarm ticker;

    StarFailureDetection() {
        setId(PROTOCOL_ID);
    }

    @Override
    public void start() {
        ticker = Background.every(INTERVAL, this::tick);
    }

    @Override
    public void stop() {
        if (ticker != null) ticker.cancel();
    }

    @Override
    public Object down(Event event) {
        if (event.getType() == Event.VIEW_CHANGE) {
            members = event.<View>getArg().getMembers();
            pingedAt.keySet().retainAll(members);
            coordinatorHeardAt = Uptime.millis();
        }
        return down_prot.down(event);
    }

    @Override
    public @Nullable Object up(Message message) {
        if (message.getHeader(id) == null) return up_prot.up(message);
        pingedAt.remove(message.src());
        if (message.getLength() == 1 && message.getArray()[message.getOffset()] == PING) send(message.src(), PONG);
        List<Address> current = members;
        if (!current.isEmpty() && current.get(0).equals(message.src())) {
            coordinatorHeardAt = Uptime.millis();
            pingedAt.clear();
        }
        return null;
    }

    @Override
    public void up(MessageBatch batch) {
        batch.forEach(this::up);
    }

    private void tick() {
        long now = Uptime.millis();
        // After a pause of this process, the silence was its own.
        if (now - tickedAt > 2 * INTERVAL.toMillis()) pingedAt.clear();
        tickedAt = now;
        List<Address> current = members;
        if (current.isEmpty() || (!current.get(0).equals(local_addr) && now - coordinatorHeardAt < UNEASY_MILLIS))
            return;
        List<Address> dead = new ArrayList<>();
        for (Address member : current) {
            if (member.equals(local_addr)) continue;
            if (now - pingedAt.computeIfAbsent(member, key -> now) > TIMEOUT_MILLIS) dead.add(member);
            send(member, PING);
        }
        boolean firstAlive = dead.containsAll(current.subList(0, Math.max(0, current.indexOf(local_addr))));
        if (firstAlive && !dead.isEmpty()) up_prot.up(new Event(Event.SUSPECT, dead));
    }

    private void send(Address member, byte kind) {
        down_prot.down(new BytesMessage(member, new byte[] {kind})
                .setFlag(Message.Flag.OOB)
                .putHeader(id, new FailureDetection.HeartbeatHeader()));
    }
}
