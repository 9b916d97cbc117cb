package potluck.mesh.network;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import potluck.core.NodeId;
import potluck.core.reservation.Timing;
import potluck.platform.time.Scheduler;
import potluck.protocol.peer.CircuitFrame;
import potluck.protocol.peer.RelayProtocol;

/**
 * Carries links between members that cannot dial each other. It sees only ciphertext. Each link is a stream at either
 * side, so the circuits share the relay out in turns, and a slow receiver holds back only its own sender.
 */
final class Relay {
    static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(3);

    private static final int MAX_LINKS_OF_ONE_CALLER = 128;
    private static final int COPY_BYTES = 2 * CircuitFrame.MAX_PAYLOAD;
    private static final int MAX_BUSY_MILLIS = 250;
    private static final int LINKS_PER_BUSY_MILLISECOND = 4;
    private static final int BYTES_PER_BUSY_MILLISECOND = 250_000;

    private final UnrelayedStreams streams;
    private final AddressBook book;
    private final Scheduler scheduler;
    private final List<NodeId> callers = new ArrayList<>();
    private double recentBytes;
    private long countedAt;

    Relay(UnrelayedStreams streams, AddressBook book, Scheduler scheduler) {
        this.streams = streams;
        this.book = book;
        this.scheduler = scheduler;
    }

    void serve(PeerStream caller) throws IOException {
        caller.readTimeout(ANSWER_TIMEOUT);
        NodeId target = RelayProtocol.target(caller.frames().read());
        if (book.find(target).isEmpty() || !admit(caller.peer().node())) return;
        try (PeerStream callee = streams.openUnrelayed(target, Purpose.RELAYED)) {
            callee.readTimeout(ANSWER_TIMEOUT);
            callee.frames().read();
            caller.frames().write(RelayProtocol.OFFER, new byte[] {(byte) busyMillis()});
            scheduler.run(() -> copy(callee, caller));
            copy(caller, callee);
        } finally {
            release(caller.peer().node());
        }
    }

    private synchronized boolean admit(NodeId caller) {
        return callers.size() < Timing.MAX_RELAYED_LINKS
                && Collections.frequency(callers, caller) < MAX_LINKS_OF_ONE_CALLER
                && callers.add(caller);
    }

    private synchronized void release(NodeId caller) {
        callers.remove(caller);
    }

    private void copy(PeerStream from, PeerStream to) {
        byte[] bytes = new byte[COPY_BYTES];
        try (to) {
            from.readTimeout(Duration.ZERO);
            for (int length; (length = from.in().read(bytes)) > 0; count(length))
                to.out().write(bytes, 0, length);
        } catch (IOException e) {
            // Both ends find their link closed, and look for another way.
        }
    }

    /** Keeps about the bytes of the last second. */
    private synchronized void count(int bytes) {
        long now = scheduler.millis();
        recentBytes = recentBytes * Math.exp((countedAt - now) / 1000.0) + bytes;
        countedAt = now;
    }

    private synchronized int busyMillis() {
        count(0);
        return (int) Math.min(
                MAX_BUSY_MILLIS,
                recentBytes / BYTES_PER_BUSY_MILLISECOND + callers.size() / (double) LINKS_PER_BUSY_MILLISECOND);
    }
}
