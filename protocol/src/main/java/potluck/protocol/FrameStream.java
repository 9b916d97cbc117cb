package potluck.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Frames over a byte stream: a kind, a length, the payload. One thread reads; any may write. */
public final class FrameStream {
    /** Room for the longest command line and environment that Linux allows by default. */
    public static final int MAX_PAYLOAD = 4 << 20;

    public static final int HEADER = 5;
    private static final byte[] EMPTY = new byte[0];

    private final InputStream in;
    private final OutputStream out;

    public FrameStream(InputStream in, OutputStream out) {
        this.in = in;
        this.out = out;
    }

    /** Throws {@link EOFException} when the other side has closed. */
    public Frame read() throws IOException {
        ByteBuffer header = ByteBuffer.wrap(readFully(HEADER));
        char kind = (char) (header.get() & 0xff);
        int length = header.getInt();
        if (length < 0 || length > MAX_PAYLOAD) throw new ProtocolException("a frame of " + length + " bytes");
        return new Frame(kind, readFully(length));
    }

    private byte[] readFully(int length) throws IOException {
        byte[] bytes = new byte[length];
        if (in.readNBytes(bytes, 0, length) < length) throw new EOFException("the connection was closed");
        return bytes;
    }

    public void write(char kind) throws IOException {
        write(kind, EMPTY);
    }

    public void write(char kind, String text) throws IOException {
        write(kind, text.getBytes(UTF_8));
    }

    public void write(char kind, byte[] payload) throws IOException {
        write(kind, payload, 0, payload.length);
    }

    public void write(char kind, byte[] payload, int offset, int length) throws IOException {
        if (length > MAX_PAYLOAD) throw new ProtocolException("a frame of " + length + " bytes");
        // One write makes one packet of a small frame.
        byte[] whole = ByteBuffer.allocate(HEADER + length)
                .put((byte) kind)
                .putInt(length)
                .put(payload, offset, length)
                .array();
        synchronized (out) {
            out.write(whole);
            out.flush();
        }
    }
}
