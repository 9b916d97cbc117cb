package potluck.agent.process;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import potluck.protocol.local.RunOptions;

/**
 * Passes on one stream of one rank. A line that is written in parts goes on in one piece if the rest follows
 * soon, so that the lines of different ranks do not cut into each other.
 */
final class OutputPump {
    private static final int BUFFER = 1 << 16;
    private static final int SMALL_BUFFER = 1 << 13;
    private static final long LINE_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long GLANCE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final InputStream in;
    private final boolean stderr;
    private final RankEvents events;
    private byte[] buffer = new byte[SMALL_BUFFER];
    private int filled;

    OutputPump(InputStream in, boolean stderr, RankEvents events) {
        this.in = in;
        this.stderr = stderr;
        this.events = events;
    }

    void run() throws IOException {
        try (in) {
            int rank = readRank();
            long heldSince = 0;
            for (int count = read(); count >= 0; count = read()) {
                if (filled == 0) heldSince = System.nanoTime();
                filled += count;
                boolean full = filled == buffer.length;
                int whole = wholeLines();
                if (whole > 0) heldSince = System.nanoTime();
                pass(rank, whole == 0 && filled == BUFFER ? filled : whole);
                if (full && buffer.length < BUFFER) buffer = Arrays.copyOf(buffer, BUFFER);
                if (filled > 0 && !moreComes(heldSince)) pass(rank, filled);
            }
            pass(rank, filled);
        }
    }

    /** The rank's wrapper begins each stream with a line that has its number. */
    private int readRank() throws IOException {
        int rank = 0;
        for (int c = in.read(); c >= '0' && c <= '9' && rank < RunOptions.MAX_RANKS; c = in.read())
            rank = rank * 10 + (c - '0');
        return rank;
    }

    private int read() throws IOException {
        return in.read(buffer, filled, buffer.length - filled);
    }

    private int wholeLines() {
        int end = filled;
        while (end > 0 && buffer[end - 1] != '\n') end--;
        return end;
    }

    private void pass(int rank, int length) throws IOException {
        if (length == 0) return;
        events.output(rank, stderr, buffer, length);
        filled -= length;
        System.arraycopy(buffer, length, buffer, 0, filled);
    }

    private boolean moreComes(long heldSince) throws IOException {
        for (long pause = GLANCE_NANOS / 16;
                System.nanoTime() - heldSince < LINE_PATIENCE_NANOS;
                pause = Math.min(2 * pause, GLANCE_NANOS)) {
            if (in.available() > 0) return true;
            LockSupport.parkNanos(pause);
        }
        return false;
    }
}
