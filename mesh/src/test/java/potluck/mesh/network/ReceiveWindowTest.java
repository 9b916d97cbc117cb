package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import potluck.platform.time.Clock;
import potluck.protocol.peer.CircuitFrame;

class ReceiveWindowTest implements Clock {
    private static final int FIRST = CircuitFrame.MAX_CREDIT;

    private final Semaphore spare = new Semaphore(8 * FIRST);
    private long now;

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long nanos() {
        return now * 1_000_000;
    }

    @Override
    public long wallMillis() {
        return now;
    }

    private ReceiveWindow after(int millisForEach, int unread) {
        ReceiveWindow window = new ReceiveWindow(FIRST, spare, this);
        for (int i = 0; i < 6; i++) {
            now += millisForEach;
            int before = window.bytes();
            assertThat(window.taken(before, unread)).isEqualTo(window.bytes() - before);
        }
        return window;
    }

    @Test
    void itGrowsOnlyForAFastLinkAndAReaderThatKeepsUp() {
        assertThat(after(200, 0).bytes()).isEqualTo(FIRST);
        assertThat(after(20, FIRST / 2).bytes()).isEqualTo(FIRST);
        assertThat(after(20, 0).bytes()).isEqualTo(CircuitFrame.MAX_RAISED_CREDIT);
    }

    @Test
    void allStreamsTogetherStayWithinTheAgentsMemory() {
        ReceiveWindow first = after(20, 0);
        assertThat(after(20, 0).bytes()).isEqualTo(2 * FIRST);

        first.end();

        assertThat(after(20, 0).bytes()).isEqualTo(CircuitFrame.MAX_RAISED_CREDIT);
    }
}
