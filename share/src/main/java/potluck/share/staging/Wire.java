package potluck.share.staging;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.share.content.Content;

/**
 * The staging protocol. A client sends a batch of requests, and reads every answer before it sends the next batch, so
 * neither side writes while the other does.
 *
 * <pre>
 * batch:  version:u8 ticket:utf count:u16 (key:utf piece:i32 length:i32)*
 * answer: WAIT* (PIECE bytes | MISSING | OTHER_VERSION version:u8)      the last two end the connection
 * </pre>
 */
final class Wire {
    static final int VERSION = 1;
    static final int MAX_BATCH = 1024;
    static final int BUFFER_BYTES = 64 << 10;

    static final int PIECE = 1;
    static final int WAIT = 2;
    static final int MISSING = 3;
    static final int OTHER_VERSION = 4;

    private static final Pattern KEY = Pattern.compile("[0-9a-f]{64}x?");

    private Wire() {}

    record Request(String key, int piece, int length) {
        long offset() {
            return (long) piece * Content.PIECE_BYTES;
        }
    }

    record Batch(String ticket, List<Request> requests) {}

    static void write(DataOutputStream out, Batch batch) throws IOException {
        out.writeByte(VERSION);
        out.writeUTF(batch.ticket());
        out.writeShort(batch.requests().size());
        for (Request request : batch.requests()) {
            out.writeUTF(request.key());
            out.writeInt(request.piece());
            out.writeInt(request.length());
        }
        out.flush();
    }

    /** Null when the client has finished, or has been told on {@code out} that its version is not ours. */
    static @Nullable Batch read(DataInputStream in, DataOutputStream out) throws IOException {
        int version = in.read();
        if (version < 0) return null;
        if (version != VERSION) {
            out.writeByte(OTHER_VERSION);
            out.writeByte(VERSION);
            out.flush();
            return null;
        }
        String ticket = in.readUTF();
        int count = in.readUnsignedShort();
        if (count > MAX_BATCH) throw new IOException("a peer asked for " + count + " pieces at once");
        List<Request> requests = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            Request request = new Request(in.readUTF(), in.readInt(), in.readInt());
            if (!KEY.matcher(request.key()).matches()
                    || request.piece() < 0
                    || request.length() < 1
                    || request.length() > Content.PIECE_BYTES) {
                throw new IOException("a peer asked for something that is not a piece");
            }
            requests.add(request);
        }
        return new Batch(ticket, requests);
    }
}
