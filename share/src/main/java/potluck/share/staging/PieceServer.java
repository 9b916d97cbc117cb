package potluck.share.staging;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import org.apache.commons.collections4.map.LRUMap;
import potluck.share.content.Content;
import potluck.share.content.Patience;
import potluck.share.store.Store;
import potluck.share.store.Transfer;

/** Serves pieces from the store, and holds a request for one that is still on its way here. */
public final class PieceServer {
    private static final int REMEMBERED_TICKETS = 1024;
    private static final long RECHECK_MILLIS = 50;
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(1);
    private static final Duration OTHER_JOB_STALL = Duration.ofSeconds(1);

    private final Store store;
    private final Patience patience;
    private final Map<String, Transfer> transfers = Collections.synchronizedMap(new LRUMap<>(REMEMBERED_TICKETS, 1));

    public PieceServer(Store store, Patience patience) {
        this.store = store;
        this.patience = patience;
    }

    /** Until the result is ended, requests for that job's pieces wait for them. */
    public Transfer expect(String ticket) {
        Transfer transfer = new Transfer();
        transfers.put(ticket, transfer);
        return transfer;
    }

    public void serve(InputStream input, OutputStream output) throws IOException {
        DataInputStream in = new DataInputStream(new BufferedInputStream(input));
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(output, Wire.BUFFER_BYTES));
        byte[] piece = new byte[Content.PIECE_BYTES];
        for (Wire.Batch batch = Wire.read(in, out); batch != null; batch = Wire.read(in, out)) {
            for (Wire.Request request : batch.requests()) {
                if (!await(batch.ticket(), request, out) || !read(request, piece)) {
                    out.writeByte(Wire.MISSING);
                    out.flush();
                    return;
                }
                out.writeByte(Wire.PIECE);
                out.write(piece, 0, request.length());
            }
            out.flush();
        }
    }

    private boolean await(String ticket, Wire.Request request, DataOutputStream out) throws IOException {
        long end = request.offset() + request.length();
        long askedAt = System.nanoTime();
        long spokeAt = askedAt;
        if (store.awaitBytes(request.key(), end, 0)) return true;
        out.flush();
        while (isComing(ticket, request.key(), askedAt)) {
            if (store.awaitBytes(request.key(), end, RECHECK_MILLIS)) return true;
            if (System.nanoTime() - spokeAt > KEEP_ALIVE.toNanos()) {
                out.writeByte(Wire.WAIT);
                out.flush();
                spokeAt = System.nanoTime();
            }
        }
        return store.awaitBytes(request.key(), end, 0);
    }

    private boolean isComing(String ticket, String key, long askedAt) {
        Transfer own = transfers.get(ticket);
        if (own == null)
            return System.nanoTime() - askedAt < patience.lateStart().toNanos();
        if (own.isOver()) return false;
        // One job's chain has no cycle, but another job may be fetching this very file from the node that asks.
        Transfer filler = store.fillerOf(key);
        return filler == null || filler.equals(own) || filler.advancedWithin(OTHER_JOB_STALL);
    }

    private boolean read(Wire.Request request, byte[] piece) {
        try (RandomAccessFile file =
                new RandomAccessFile(store.path(request.key()).toFile(), "r")) {
            file.seek(request.offset());
            file.readFully(piece, 0, request.length());
            return true;
        } catch (IOException evictedMeanwhile) {
            return false;
        }
    }
}
