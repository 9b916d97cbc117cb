package potluck.protocol.files;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How one node of a job asks another for pieces of the job's files and software. The client already has the submitter's
 * hash of each piece, so it need not trust the server. It reads every answer to a batch before it sends the next batch,
 * so neither side writes while the other does.
 *
 * <pre>
 * batch:   BATCH ticket:utf count:u16 (file:utf piece:i32 length:i32)*
 * answer:  WAIT* (PIECE bytes | MISSING)      MISSING ends the connection
 * </pre>
 */
public final class PieceProtocol {
    /** Each node of a chain delays the next by one piece: 21 ms at 100 Mbit/s. */
    public static final int PIECE_BYTES = 256 << 10;

    public static final int MAX_BATCH = 1024;

    /** The bytes that were asked for follow. */
    public static final int PIECE = 1;

    /** The piece is still on its way to the server, which says so every second. */
    public static final int WAIT = 2;

    /** The server does not have the piece, and does not expect it. */
    public static final int MISSING = 3;

    private static final int BATCH = 1;
    private static final Pattern KEY = Pattern.compile("[0-9a-f]{64}x?");

    private PieceProtocol() {}

    /**
     * One piece that is asked for.
     *
     * @param file the key of a file in the cache, which is made from its hash, or the absolute path of a file of the
     *     job's software
     * @param piece counted from the start of that file
     */
    public record Request(String file, int piece, int length) {
        public boolean isOfSoftware() {
            return file.startsWith("/");
        }

        public long offset() {
            return (long) piece * PIECE_BYTES;
        }
    }

    /** {@code ticket} is the id of the job's ticket, or for software the key that only the job's nodes know. */
    public record Batch(String ticket, List<Request> requests) {}

    public static void write(DataOutputStream out, Batch batch) throws IOException {
        out.writeByte(BATCH);
        out.writeUTF(batch.ticket());
        out.writeShort(batch.requests().size());
        for (Request request : batch.requests()) {
            out.writeUTF(request.file());
            out.writeInt(request.piece());
            out.writeInt(request.length());
        }
        out.flush();
    }

    /** Gives null when the client has finished. */
    public static @Nullable Batch read(DataInputStream in) throws IOException {
        int first = in.read();
        if (first < 0) return null;
        if (first != BATCH) throw new ProtocolException("a peer sent something that is not a batch");
        String ticket = in.readUTF();
        int count = in.readUnsignedShort();
        if (count > MAX_BATCH) throw new ProtocolException("a peer asked for " + count + " pieces at once");
        List<Request> requests = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            Request request = new Request(in.readUTF(), in.readInt(), in.readInt());
            if (!(request.isOfSoftware() || KEY.matcher(request.file()).matches())
                    || request.file().length() > FileCall.MAX_PATH_BYTES
                    || request.piece() < 0
                    || request.length() < 1
                    || request.length() > PIECE_BYTES) {
                throw new ProtocolException("a peer asked for something that is not a piece");
            }
            requests.add(request);
        }
        return new Batch(ticket, requests);
    }
}
