package potluck.mesh.network;

import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.platform.time.Clock;
import potluck.protocol.peer.CircuitFrame;

/** The frames that a circuit has sent and may have to send again. Its {@link Multiplexer}'s lock guards it. */
final class Unacknowledged {
    // The window and the streams' credit keep a peer that follows the rules far below this.
    private static final int MAX_BYTES = 16 << 20;
    private static final int ACKS_PER_WINDOW = 4;
    private static final long STALE_WINDOW_MILLIS = 2000;

    /** {@code timedBytes} is 0 unless the frame asked for a prompt acknowledgement, of that many bytes. */
    private record Sent(CircuitFrame frame, long atMillis, int timedBytes, boolean windowWasUsed) {}

    private final Clock clock;
    private final SpareBuffers buffers;
    private final Deque<Sent> onThisLink = new ArrayDeque<>();
    private final Deque<CircuitFrame> toResend = new ArrayDeque<>();
    private final Map<Integer, Integer> bytesByStream = new HashMap<>();
    private SendWindow window = new SendWindow();
    private long acknowledged;
    private int bytes;
    private int untimedBytes;
    private long timedAt;

    Unacknowledged(Clock clock, SpareBuffers buffers) {
        this.buffers = buffers;
        this.clock = clock;
    }

    boolean isEmpty() {
        return onThisLink.isEmpty() && toResend.isEmpty();
    }

    int bytes() {
        return bytes;
    }

    /** Frames outside any stream count as stream 0. */
    int bytesOf(int stream) {
        return bytesByStream.getOrDefault(stream, 0);
    }

    boolean isWindowOpen() {
        return bytes < window.bytes();
    }

    boolean isFull() {
        return bytes >= MAX_BYTES;
    }

    /** When the frame that has waited longest was sent; the far future if none waits. */
    long oldestSentAt() {
        return onThisLink.isEmpty() ? Long.MAX_VALUE : onThisLink.getFirst().atMillis();
    }

    /** Keeps {@code frame}, which is being sent, and says whether it should ask for a prompt acknowledgement. */
    boolean add(CircuitFrame frame) {
        long now = clock.millis();
        // The network may have changed since the window was last tried.
        if (now - timedAt > STALE_WINDOW_MILLIS && bytes == untimedBytes) {
            window = new SendWindow();
            timedAt = now;
        }
        bytes += frame.cost();
        bytesByStream.merge(frame.stream(), frame.cost(), Integer::sum);
        untimedBytes += frame.cost();
        boolean timed = untimedBytes >= window.bytes() / ACKS_PER_WINDOW || !isWindowOpen();
        onThisLink.add(new Sent(frame, now, timed ? untimedBytes : 0, bytes >= window.bytes() / 2));
        if (timed) {
            untimedBytes = 0;
            timedAt = now;
        }
        return timed;
    }

    /** The peer has had {@code count} frames in all. */
    void acknowledge(long count) throws ProtocolException {
        if (count < acknowledged || count > acknowledged + onThisLink.size())
            throw new ProtocolException("it acknowledges " + count + " frames");
        for (; acknowledged < count; acknowledged++) {
            Sent sent = onThisLink.removeFirst();
            forget(sent.frame());
            buffers.recycle(sent.frame());
            if (sent.timedBytes() > 0)
                window.acknowledged(sent.timedBytes(), clock.millis() - sent.atMillis(), sent.windowWasUsed());
        }
        untimedBytes = Math.min(untimedBytes, bytes);
    }

    private void forget(CircuitFrame frame) {
        bytes -= frame.cost();
        bytesByStream.computeIfPresent(frame.stream(), (id, sum) -> sum == frame.cost() ? null : sum - frame.cost());
    }

    /** On a new link, all but the first {@code count} frames are to be sent again. */
    void rewind(long count) throws ProtocolException {
        acknowledge(count);
        while (!onThisLink.isEmpty()) {
            CircuitFrame frame = onThisLink.removeLast().frame();
            forget(frame);
            toResend.addFirst(frame);
        }
        window = new SendWindow();
        untimedBytes = 0;
    }

    /** These keep their numbers, so nothing new may be sent while one is left. */
    @Nullable
    CircuitFrame nextToResend() {
        return toResend.poll();
    }
}
