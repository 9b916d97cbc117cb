package potluck.node.jobnet;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import potluck.mesh.network.PeerStream;
import potluck.platform.Quietly;
import potluck.platform.time.Scheduler;

/**
 * One job's packets for one peer. The sender writes a packet itself if the stream takes it at once. Otherwise the packet
 * waits here for a borrowed thread, so that a peer that is out of reach holds up no other.
 */
final class PacketQueue implements Closeable {
    private static final int MAX_BYTES = 2 << 20;
    private static final int FRAME_HEADER_BYTES = 8;
    // A lost packet costs the job's TCP 8 s, so a full queue makes the sender wait for as long as it still moves.
    private static final long STALLED_AFTER_MILLIS = 2000;

    /** Blocks until there is a stream to the peer. Null if there will be none. */
    interface Connector {
        @Nullable
        PeerStream connect() throws InterruptedException;
    }

    private final Connector connector;
    private final Scheduler scheduler;
    private final Deque<byte[]> waiting = new ArrayDeque<>();
    private @Nullable PeerStream stream;
    private int waitingBytes;
    private long movedAtMillis;
    private boolean draining;
    private boolean closed;

    PacketQueue(Connector connector, Scheduler scheduler) {
        this.connector = connector;
        this.scheduler = scheduler;
    }

    /** Only one thread may call this. The packet is lost if the queue has stalled, or if its stream ends. */
    void send(byte[] packet, int length) throws InterruptedException {
        PeerStream ready = idleStream();
        if (ready != null && ready.takesAtOnce(FRAME_HEADER_BYTES + length)) write(ready, packet, length);
        else enqueue(Arrays.copyOf(packet, length));
    }

    private synchronized @Nullable PeerStream idleStream() {
        return draining ? null : stream;
    }

    private synchronized void enqueue(byte[] packet) throws InterruptedException {
        while (waitingBytes >= MAX_BYTES && !closed) {
            long leftMillis = movedAtMillis + STALLED_AFTER_MILLIS - scheduler.millis();
            if (leftMillis <= 0) return;
            wait(leftMillis);
        }
        if (closed) return;
        waiting.add(packet);
        waitingBytes += packet.length;
        if (draining) return;
        draining = true;
        movedAtMillis = scheduler.millis();
        scheduler.run(this::drain);
    }

    private void drain() throws InterruptedException {
        for (byte[] packet = takeNext(); packet != null; packet = takeNext()) {
            PeerStream open = openStream();
            if (open != null) write(open, packet, packet.length);
        }
    }

    private synchronized byte @Nullable [] takeNext() {
        byte[] packet = waiting.poll();
        draining = packet != null;
        if (packet != null) waitingBytes -= packet.length;
        movedAtMillis = scheduler.millis();
        notifyAll();
        return packet;
    }

    private @Nullable PeerStream openStream() throws InterruptedException {
        synchronized (this) {
            if (stream != null) return stream;
        }
        PeerStream fresh = connector.connect();
        synchronized (this) {
            if (closed) Quietly.close(fresh);
            else stream = fresh;
            return stream;
        }
    }

    private void write(PeerStream to, byte[] packet, int length) {
        try {
            to.frames().write(OverlayEnd.PACKET, packet, 0, length);
        } catch (IOException e) {
            to.close();
            synchronized (this) {
                stream = null;
            }
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        waiting.clear();
        waitingBytes = 0;
        Quietly.close(stream);
        notifyAll();
    }
}
