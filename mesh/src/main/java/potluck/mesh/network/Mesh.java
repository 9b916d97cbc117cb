package potluck.mesh.network;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.NodeId;
import potluck.mesh.identity.Credential;
import potluck.platform.time.Background;
import potluck.platform.time.Uptime;
import potluck.protocol.Frame;

/**
 * Carries small messages between agents, with no promise of delivery. Each peer has its own queue and sender,
 * so a dead one delays nobody. A link serves both directions, so a node behind NAT can still be told things.
 */
public final class Mesh {
    private static final Logger LOG = LoggerFactory.getLogger(Mesh.class);
    private static final int MAX_QUEUED = 1024;
    private static final char DATA = 'd';
    private static final char DATA_WANTING_ACK = 'D';
    private static final char ACK = 'a';

    // After a cable is back, TCP may wait minutes before it sends again. A fresh connection does not.
    private static final long ASK_FOR_ACK_AFTER_MILLIS = 2500;
    private static final long REDIAL_AFTER_MILLIS = 3500;

    // Most pairs speak only when one of them joins. Closing those links keeps their number linear.
    private static final long CLOSE_IDLE_AFTER_MILLIS = 30_000;

    private final Links links;
    private final Dialer dialer;
    private volatile BiConsumer<Credential, byte[]> receiver = (sender, message) -> {};
    private final Map<NodeId, Route> routes = new ConcurrentHashMap<>();

    public Mesh(Links links, Dialer dialer) {
        this.links = links;
        this.dialer = dialer;
    }

    /** Starts taking messages. {@code handler} runs on each link's own thread. */
    public void deliverTo(BiConsumer<Credential, byte[]> handler) {
        receiver = handler;
        links.handle(Purpose.MESSAGES, link -> {
            Route route = route(link.peer().node());
            route.adopt(link, false);
            route.read(link);
        });
    }

    private Route route(NodeId node) {
        return routes.computeIfAbsent(node, Route::new);
    }

    /** Never blocks. When the peer's queue is full, its oldest message is dropped. */
    public void send(NodeId node, byte[] message) {
        route(node).enqueue(message);
    }

    public void closeIdleLinks() {
        // Nobody could call back a node that nobody has ever reached.
        if (links.isReachable()) routes.values().forEach(Route::closeIfIdle);
    }

    /** Waits, up to {@code patience}, until what was sent has been handed to the kernel. */
    public void flush(Duration patience) {
        long deadline = Uptime.millis() + patience.toMillis();
        while (routes.values().stream().anyMatch(Route::isSending) && Uptime.millis() < deadline) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
    }

    private final class Route {
        private final NodeId node;
        private final Deque<byte[]> queue = new ArrayDeque<>();
        private final Map<Link, Boolean> dialledByUs = new LinkedHashMap<>();
        private boolean sending;
        private long heardAt;
        private long askedAt = -1;
        private boolean owesAck;

        Route(NodeId node) {
            this.node = node;
        }

        synchronized boolean isSending() {
            return sending;
        }

        synchronized void adopt(Link link, boolean ours) {
            dialledByUs.put(link, ours);
            heardAt = Uptime.millis();
            askedAt = -1;
            // When both sides dial at once there are two. More than that are leftovers.
            if (dialledByUs.size() > 2) drop(dialledByUs.keySet().iterator().next());
        }

        private synchronized void drop(Link link) {
            dialledByUs.remove(link);
            link.close();
        }

        synchronized void closeIfIdle() {
            if (sending || Uptime.millis() - heardAt < CLOSE_IDLE_AFTER_MILLIS) return;
            Map.copyOf(dialledByUs).forEach((link, ours) -> {
                if (ours) drop(link);
            });
        }

        synchronized void enqueue(byte[] message) {
            if (askedAt >= 0 && Uptime.millis() - askedAt > REDIAL_AFTER_MILLIS) {
                List.copyOf(dialledByUs.keySet()).forEach(this::drop);
                askedAt = -1;
            }
            if (queue.size() >= MAX_QUEUED) queue.removeFirst();
            queue.addLast(message);
            wake();
        }

        private synchronized void wake() {
            if (!sending) Background.run(this::drain);
            sending = true;
        }

        private synchronized @Nullable Frame next() {
            byte[] message = queue.pollFirst();
            boolean ack = owesAck;
            owesAck = false;
            if (message == null) {
                sending = ack;
                return ack ? new Frame(ACK, new byte[0]) : null;
            }
            long now = Uptime.millis();
            if (askedAt >= 0 || now - heardAt < ASK_FOR_ACK_AFTER_MILLIS) return new Frame(DATA, message);
            askedAt = now;
            return new Frame(DATA_WANTING_ACK, message);
        }

        private synchronized @Nullable Link newest() {
            return dialledByUs.keySet().stream().reduce((older, newer) -> newer).orElse(null);
        }

        private void drain() {
            for (Frame frame = next(); frame != null; frame = next()) {
                Link link = null;
                try {
                    link = connected();
                    link.frames().write(frame.kind(), frame.payload());
                } catch (IOException e) {
                    LOG.debug("cannot send to {}: {}", node, e.toString());
                    if (link != null) drop(link);
                    else discardQueue();
                }
            }
        }

        private synchronized void discardQueue() {
            if (dialledByUs.isEmpty()) queue.clear();
        }

        private Link connected() throws IOException {
            Link existing = newest();
            if (existing != null) return existing;
            Link link = dialer.dial(node, Purpose.MESSAGES);
            adopt(link, true);
            Background.run(() -> read(link));
            return link;
        }

        void read(Link link) throws IOException {
            try {
                link.readTimeout(Duration.ZERO);
                while (true) {
                    Frame frame = link.frames().read();
                    heard(frame.kind() == DATA_WANTING_ACK);
                    if (frame.kind() != ACK) receiver.accept(link.peer(), frame.payload());
                }
            } finally {
                drop(link);
            }
        }

        private synchronized void heard(boolean wantsAck) {
            heardAt = Uptime.millis();
            askedAt = -1;
            owesAck |= wantsAck;
            if (wantsAck) wake();
        }
    }
}
