package potluck.mesh.network;

import java.util.concurrent.Semaphore;
import potluck.platform.time.Clock;
import potluck.protocol.peer.CircuitFrame;

/**
 * How many bytes of one stream may wait for its reader. A fast link with a long round trip needs more on their way than a stream begins
 * with. So the window doubles while the reader takes a whole one in a moment, as far as the agent has memory to spare.
 */
final class ReceiveWindow {
    /** For all of an agent's streams, beyond what they begin with. */
    static final int SPARE_BYTES = 48 << 20;

    private static final long QUICK_MILLIS = 80;

    private final Semaphore spare;
    private final Clock clock;
    private int bytes;
    private int borrowed;
    private int takenBytes;
    private long sinceMillis;
    private boolean hasEnded;

    ReceiveWindow(int bytes, Semaphore spare, Clock clock) {
        this.bytes = bytes;
        this.spare = spare;
        this.clock = clock;
        sinceMillis = clock.millis();
    }

    int bytes() {
        return bytes;
    }

    /** The reader has taken {@code count} more, and {@code unread} still wait. Gives by how much the window has grown. */
    int taken(int count, int unread) {
        takenBytes += count;
        if (takenBytes < bytes) return 0;
        boolean isQuick = clock.millis() - sinceMillis <= QUICK_MILLIS && unread < bytes / 4;
        takenBytes = 0;
        sinceMillis = clock.millis();
        int more = Math.min(bytes, CircuitFrame.MAX_RAISED_CREDIT - bytes);
        if (!isQuick || hasEnded || bytes < CircuitFrame.MAX_CREDIT || !spare.tryAcquire(more)) return 0;
        borrowed += more;
        bytes += more;
        return more;
    }

    void end() {
        hasEnded = true;
        spare.release(borrowed);
        borrowed = 0;
    }
}
