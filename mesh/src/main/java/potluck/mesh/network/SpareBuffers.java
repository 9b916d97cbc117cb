package potluck.mesh.network;

import java.util.ArrayDeque;
import java.util.Deque;
import potluck.protocol.peer.CircuitFrame;

/**
 * Reuses the payloads of full frames. They live until they are acknowledged or read, which is too long for the agent's
 * small young heap, so new ones would keep the garbage collector busier than the encryption.
 */
final class SpareBuffers {
    private static final int MAX_SPARE = 128;

    private final Deque<byte[]> spare = new ArrayDeque<>();

    /** It may hold old bytes. */
    synchronized byte[] take(int length) {
        return length == CircuitFrame.MAX_PAYLOAD && !spare.isEmpty() ? spare.removeLast() : new byte[length];
    }

    /** Nobody may use {@code frame} afterwards. */
    synchronized void recycle(CircuitFrame frame) {
        // A message's bytes belong to its sender.
        boolean fullData = frame.kind() == CircuitFrame.Kind.DATA && frame.payload().length == CircuitFrame.MAX_PAYLOAD;
        if (fullData && spare.size() < MAX_SPARE) spare.add(frame.payload());
    }

    synchronized void clear() {
        spare.clear();
    }
}
