package potluck.mesh.network;

/**
 * How many bytes of bulk data a circuit may have on their way. Whatever the kernel has been given, an urgent message
 * must wait behind. So the window grows while acknowledgements come promptly, and shrinks when they show a queue.
 */
final class SendWindow {
    private static final int MIN_BYTES = 32 << 10;
    private static final int FIRST_BYTES = 64 << 10;
    private static final int MAX_BYTES = 8 << 20;
    private static final long TOLERATED_QUEUE_MILLIS = 200;

    private int bytes = FIRST_BYTES;
    private long quickestMillis = Long.MAX_VALUE;

    int bytes() {
        return bytes;
    }

    /** {@code count} bytes were acknowledged. A window that was hardly used has not shown that a larger one is safe. */
    void acknowledged(int count, long afterMillis, boolean wasUsed) {
        quickestMillis = Math.min(quickestMillis, afterMillis);
        if (afterMillis - quickestMillis > TOLERATED_QUEUE_MILLIS) bytes = Math.max(MIN_BYTES, bytes - count / 2);
        else if (wasUsed) bytes = Math.min(MAX_BYTES, bytes + count);
    }
}
