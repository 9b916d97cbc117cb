package potluck.share.pieces;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.collections4.map.LRUMap;
import org.jspecify.annotations.Nullable;
import potluck.platform.time.Clock;
import potluck.protocol.files.PieceProtocol;
import potluck.protocol.files.PieceProtocol.Batch;
import potluck.protocol.files.PieceProtocol.Request;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Timeouts;
import potluck.share.store.Store;
import potluck.share.store.Transfer;

/**
 * Answers other nodes' requests for pieces. A file of the store goes to whoever knows its hash, and a request for one that
 * is still on its way here waits for it. A file of software goes only to whoever knows its job's key.
 */
public final class PieceServer {
    private static final int REMEMBERED_TICKETS = 1024;
    private static final int BUFFER_BYTES = 64 << 10;
    private static final long RECHECK_MILLIS = 50;
    private static final long KEEP_ALIVE_MILLIS = 1000;
    private static final Duration OTHER_JOB_STALL = Duration.ofSeconds(1);

    /** One job's software, as this node has it. Several threads may call it at once. */
    public interface Software {
        /** Gives null unless the job may see that piece and it can be read. {@code path} is relative to the root. */
        @Nullable
        ByteBuffer piece(String path, int index) throws IOException;
    }

    private final Store store;
    private final Timeouts timeouts;
    private final Clock clock;
    private final Map<String, Transfer> transfers = Collections.synchronizedMap(new LRUMap<>(REMEMBERED_TICKETS, 1));
    private final Map<String, Software> offered = new ConcurrentHashMap<>();

    public PieceServer(Store store, Timeouts timeouts, Clock clock) {
        this.store = store;
        this.timeouts = timeouts;
        this.clock = clock;
    }

    /** Until the result is ended, requests for that job's pieces wait for them. */
    public Transfer expect(String ticket) {
        Transfer transfer = store.newTransfer();
        transfers.put(ticket, transfer);
        return transfer;
    }

    /** Serves that software until the result is closed. */
    public Closeable offer(String key, Software software) {
        offered.put(key, software);
        return () -> offered.remove(key, software);
    }

    /** Answers one authenticated peer until it has finished. The caller then closes the connection. */
    public void serve(InputStream input, OutputStream output) throws IOException {
        DataInputStream in = new DataInputStream(new BufferedInputStream(input));
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(output, BUFFER_BYTES));
        byte[] buffer = new byte[Content.PIECE_BYTES];
        for (Batch batch = PieceProtocol.read(in); batch != null; batch = PieceProtocol.read(in)) {
            for (Request request : batch.requests()) {
                boolean isFound = request.isOfSoftware()
                        ? readSoftware(batch.ticket(), request, buffer)
                        : await(batch.ticket(), request, out)
                                && Disk.readAt(store.path(request.file()), request.offset(), buffer, request.length());
                if (!isFound) {
                    out.writeByte(PieceProtocol.MISSING);
                    out.flush();
                    return;
                }
                out.writeByte(PieceProtocol.PIECE);
                out.write(buffer, 0, request.length());
            }
            out.flush();
        }
    }

    private boolean readSoftware(String key, Request request, byte[] buffer) throws IOException {
        Software software = offered.get(key);
        ByteBuffer piece =
                software == null ? null : software.piece(request.file().substring(1), request.piece());
        if (piece == null || piece.remaining() != request.length()) return false;
        piece.get(buffer, 0, request.length());
        return true;
    }

    private boolean await(String ticket, Request request, DataOutputStream out) throws IOException {
        long end = request.offset() + request.length();
        if (store.awaitBytes(request.file(), end, 0)) return true;
        out.flush();
        long askedAt = clock.millis();
        long spokeAt = askedAt;
        while (isComing(ticket, request.file(), askedAt)) {
            if (store.awaitBytes(request.file(), end, RECHECK_MILLIS)) return true;
            if (clock.millis() - spokeAt > KEEP_ALIVE_MILLIS) {
                out.writeByte(PieceProtocol.WAIT);
                out.flush();
                spokeAt = clock.millis();
            }
        }
        return store.awaitBytes(request.file(), end, 0);
    }

    private boolean isComing(String ticket, String key, long askedAt) {
        Transfer own = transfers.get(ticket);
        if (own == null) return clock.millis() - askedAt < timeouts.lateStart().toMillis();
        if (own.isOver()) return false;
        // One job's chain has no cycle, but another job may be fetching this very file from the node that asks.
        Transfer filler = store.fillerOf(key);
        return filler == null || filler.equals(own) || filler.advancedWithin(OTHER_JOB_STALL);
    }
}
