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
    private static final int MAX_KEPT_BYTES = 272 << 10;
    private static final byte[] EMPTY = new byte[0];

    private final InputStream in;
    private final OutputStream out;
    private ByteBuffer outgoing = ByteBuffer.allocate(0);

    public FrameStream(InputStream in, OutputStream out) {
        this.in = in;
        this.out = out;
    }

    /** Throws {@link EOFException} when the other side has closed. */
    public Frame read() throws IOException {
        ByteBuffer header = readHeader(0);
        byte[] payload = new byte[header.getInt(1)];
        readFully(payload, payload.length);
        return new Frame(kindIn(header), payload);
    }

    /** As {@link #read()}, for bulk data. */
    public void read(ReusedFrame into) throws IOException {
        int numbers = into.numbers.clear().capacity();
        ByteBuffer header = readHeader(numbers);
        into.kind = kindIn(header);
        into.length = header.getInt(1) - numbers;
        if (into.bytes.length < into.length) into.bytes = new byte[grown(into.bytes.length, into.length)];
        readFully(into.numbers.array(), numbers);
        readFully(into.bytes, into.length);
    }

    private static int grown(int capacity, int needed) {
        return Math.max(needed, Math.min(2 * capacity, MAX_KEPT_BYTES));
    }

    private ByteBuffer readHeader(int leastLength) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(HEADER);
        readFully(header.array(), HEADER);
        int length = header.getInt(1);
        if (length < leastLength || length > MAX_PAYLOAD)
            throw new ProtocolException("a frame of " + length + " bytes");
        return header;
    }

    private static char kindIn(ByteBuffer header) {
        return (char) Byte.toUnsignedInt(header.get(0));
    }

    private void readFully(byte[] bytes, int length) throws IOException {
        if (in.readNBytes(bytes, 0, length) < length) throw new EOFException("the connection was closed");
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
        write(kind, EMPTY, payload, offset, length);
    }

    /** The payload is {@code numbers}, then a part of {@code bytes}. */
    public void write(char kind, byte[] numbers, byte[] bytes, int offset, int length) throws IOException {
        int payload = numbers.length + length;
        if (payload > MAX_PAYLOAD) throw new ProtocolException("a frame of " + payload + " bytes");
        synchronized (out) {
            // One write makes one packet of a small frame.
            ByteBuffer whole = outgoing.capacity() >= HEADER + payload
                    ? outgoing.clear()
                    : ByteBuffer.allocate(grown(outgoing.capacity(), HEADER + payload));
            if (whole.capacity() <= MAX_KEPT_BYTES) outgoing = whole;
            whole.put((byte) kind).putInt(payload).put(numbers).put(bytes, offset, length);
            out.write(whole.array(), 0, whole.position());
            out.flush();
        }
    }

    /** Writes each frame to {@code other}, and returns when either has ended. */
    public void passTo(FrameStream other) {
        try {
            while (true) {
                Frame frame = read();
                other.write(frame.kind(), frame.payload());
            }
        } catch (IOException e) {
            // That is how it ends.
        }
    }
}
