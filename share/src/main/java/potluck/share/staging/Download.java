package potluck.share.staging;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.share.content.Failures;

/**
 * Asks one source for a list of pieces. The connection is used on another thread, because a read from a socket can
 * neither be interrupted nor be given a deadline that keep-alives do not extend.
 */
final class Download implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Download.class);
    private static final int PIECES_AHEAD = 2;
    private static final byte[] FAILED = new byte[0];

    /** This source is no use; another may be. */
    static final class SourceFailed extends Exception {
        SourceFailed(String reason) {
            super(reason);
        }
    }

    private final ExecutorService threads;
    private final Duration stall;
    private final BlockingQueue<byte[]> pieces = new ArrayBlockingQueue<>(PIECES_AHEAD);
    private final byte[][] buffers = new byte[PIECES_AHEAD + 2][];
    private long piecesRead;
    private volatile long dataAtNanos = System.nanoTime();
    private volatile String failure = "";
    private volatile boolean closed;
    private volatile @Nullable SourceConnection connection;
    private @Nullable Future<?> reader;

    private Download(ExecutorService threads, Duration stall) {
        this.threads = threads;
        this.stall = stall;
    }

    static Download start(
            Source source, String ticket, List<Wire.Request> requests, ExecutorService threads, Duration stall) {
        Download download = new Download(threads, stall);
        download.reader = threads.submit(() -> {
            download.run(source, ticket, requests);
            return null;
        });
        return download;
    }

    /** The next piece, in the order asked for and not yet verified. Its bytes last until the next call. */
    byte[] next() throws SourceFailed, InterruptedIOException {
        long askedAt = System.nanoTime();
        try {
            while (true) {
                long now = System.nanoTime();
                long left = stall.toNanos() - Math.min(now - askedAt, now - dataAtNanos);
                if (left <= 0) throw new SourceFailed("it sent nothing for " + stall.toSeconds() + " s");
                byte[] piece = pieces.poll(left, TimeUnit.NANOSECONDS);
                if (piece == null) continue;
                if (piece.length == 0) throw new SourceFailed(failure);
                return piece;
            }
        } catch (InterruptedException e) {
            throw Failures.interrupted();
        }
    }

    private void run(Source source, String ticket, List<Wire.Request> requests) throws InterruptedException {
        try (SourceConnection opened = source.open()) {
            connection = opened;
            var in = new DataInputStream(new BufferedInputStream(opened.in(), Wire.BUFFER_BYTES));
            var out = new DataOutputStream(new BufferedOutputStream(opened.out()));
            for (int from = 0; from < requests.size() && !closed; from += Wire.MAX_BATCH) {
                List<Wire.Request> batch = requests.subList(from, Math.min(requests.size(), from + Wire.MAX_BATCH));
                Wire.write(out, new Wire.Batch(ticket, batch));
                for (Wire.Request request : batch) pieces.put(readPiece(in, request.length()));
            }
            connection = null;
        } catch (IOException | RuntimeException e) {
            connection = null;
            failure = Failures.describe(e);
            if (!closed) pieces.put(FAILED);
        }
    }

    private byte[] readPiece(DataInputStream in, int length) throws IOException {
        int answer = in.readUnsignedByte();
        while (answer == Wire.WAIT) answer = in.readUnsignedByte();
        if (answer == Wire.MISSING) throw new IOException("it does not have them");
        if (answer == Wire.OTHER_VERSION) {
            throw new IOException(
                    in.readUnsignedByte() > Wire.VERSION
                            ? "it runs a newer potluck, so upgrade this node"
                            : "it runs an older potluck, so upgrade it");
        }
        if (answer != Wire.PIECE) throw new IOException("its answer makes no sense");
        // A piece is done with when the next is asked for, so one of these is being used, one filled, and the rest
        // wait.
        int turn = (int) (piecesRead++ % buffers.length);
        if (buffers[turn] == null || buffers[turn].length != length) buffers[turn] = new byte[length];
        byte[] piece = buffers[turn];
        for (int done = 0; done < length; ) {
            int count = in.read(piece, done, length - done);
            if (count < 0) throw new EOFException();
            done += count;
            dataAtNanos = System.nanoTime();
        }
        return piece;
    }

    @Override
    public void close() {
        closed = true;
        if (reader != null) reader.cancel(true);
        SourceConnection open = connection;
        if (open == null) return;
        // Closing TLS writes to the peer, which may be gone.
        threads.execute(() -> {
            try {
                open.close();
            } catch (IOException e) {
                LOG.debug("cannot close a connection to a source", e);
            }
        });
    }
}
