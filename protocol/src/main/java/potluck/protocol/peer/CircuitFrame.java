package potluck.protocol.peer;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.function.IntFunction;

/**
 * What travels on a circuit once the {@link Handshake} is over. Numbers are big-endian.
 *
 * <pre>
 * 1 byte    the kind; 128 is added to ask for an acknowledgement at once, and not within 3 s or so
 * 4 bytes   the stream, or 0
 * 8 bytes   the acknowledgement: how many numbered frames the sender has had
 * 2 bytes   the length of the payload, at most {@value #MAX_PAYLOAD}
 * </pre>
 *
 * <p><b>Nothing is lost or repeated.</b> Both ends count every frame but {@code ACK}. A sender keeps a frame until it
 * is acknowledged. On a new link, it first sends again those that the other's hello does not count.
 *
 * <p><b>Streams.</b> Each end numbers the streams that it opens from 1 up, and calls the other's -1, -2 and so on. Data
 * may follow {@code OPEN} at once. Frames for a stream that has ended are ignored.
 *
 * <p><b>Flow control.</b> Each direction of a stream starts with the credit that {@code OPEN} names. {@code DATA} uses
 * up its {@link #cost}, and the receiver gives that back as its reader takes the bytes. So there is always room for what
 * arrives, and a reader that stalls holds up no other. To send without credit, like any other breach, ends the session.
 */
@SuppressWarnings("ArrayRecordComponent") // frames are passed on, never compared, and copying them would cost
public record CircuitFrame(Kind kind, int stream, byte[] payload) {
    /** A whole frame fits in one TLS record, beside the padding that the JDK adds. */
    public static final int MAX_BYTES = 16_352;

    public static final int HEADER = 15;
    public static final int MAX_PAYLOAD = MAX_BYTES - HEADER;
    public static final int MAX_CREDIT = 1 << 20;

    /** What a reader that keeps up may raise it to, by giving back more than was used. */
    public static final int MAX_RAISED_CREDIT = 8 << 20;

    /** Stands for the memory that a frame takes, so that credit also bounds a flood of tiny ones. */
    public static final int OVERHEAD = 64;

    private static final int ACK_NOW = 128;
    private static final byte[] EMPTY = new byte[0];

    /** Each is sent as its letter. */
    public enum Kind {
        /** Only the header's acknowledgement. */
        ACK('a'),
        /** Nothing, but it must be acknowledged, which shows that the link works. */
        PING('p'),
        /** One whole message, outside any stream. */
        MESSAGE('m'),
        /** One byte for the stream's purpose, and four for its credit, at most {@value #MAX_CREDIT}. */
        OPEN('o'),
        /** A stream's bytes, at least one. */
        DATA('d'),
        /** Four bytes: the credit that is given back. */
        CREDIT('w'),
        /** The sender has closed the stream, in both directions. All its data came before. */
        CLOSE('c'),
        /** Nobody will serve the stream: its purpose is unknown, or there are too many. */
        REJECT('r'),
        /** The sender's agent stops. The receiver ends the session and closes the link. */
        GOODBYE('g');

        private static final Kind[] ALL = values();

        private final char letter;

        Kind(char letter) {
            this.letter = letter;
        }

        private static Kind of(int letter) throws ProtocolException {
            for (Kind kind : ALL) if (kind.letter == letter) return kind;
            throw new ProtocolException("a frame of kind " + letter);
        }
    }

    /** A frame with the part of the header that is set anew each time it is sent. */
    public record Stamped(CircuitFrame frame, long acknowledged, boolean ackNow) {
        /** Throws {@link EOFException} when the other side has closed. */
        public static Stamped read(InputStream in, IntFunction<byte[]> bufferOfLength) throws IOException {
            ByteBuffer header = ByteBuffer.wrap(readFully(in, new byte[HEADER]));
            int first = header.get() & 0xff;
            Kind kind = Kind.of(first & ~ACK_NOW);
            int stream = header.getInt();
            long acknowledged = header.getLong();
            int length = header.getChar();
            boolean fits = switch (kind) {
                case MESSAGE, DATA -> length > 0 && length <= MAX_PAYLOAD;
                case OPEN -> length == 1 + Integer.BYTES;
                case CREDIT -> length == Integer.BYTES;
                case ACK, PING, CLOSE, REJECT, GOODBYE -> length == 0;
            };
            if (!fits) throw new ProtocolException(kind + " with " + length + " bytes");
            return new Stamped(
                    new CircuitFrame(kind, stream, readFully(in, bufferOfLength.apply(length))),
                    acknowledged,
                    first >= ACK_NOW);
        }

        public void writeTo(ByteBuffer buffer) {
            buffer.put((byte) (frame.kind.letter + (ackNow ? ACK_NOW : 0)))
                    .putInt(frame.stream)
                    .putLong(acknowledged)
                    .putChar((char) frame.payload.length)
                    .put(frame.payload);
        }
    }

    private static byte[] readFully(InputStream in, byte[] bytes) throws IOException {
        if (in.readNBytes(bytes, 0, bytes.length) < bytes.length) throw new EOFException("the connection was closed");
        return bytes;
    }

    public static CircuitFrame empty(Kind kind, int stream) {
        return new CircuitFrame(kind, stream, EMPTY);
    }

    public static CircuitFrame open(int stream, char purpose, int credit) {
        return new CircuitFrame(
                Kind.OPEN,
                stream,
                ByteBuffer.allocate(1 + Integer.BYTES)
                        .put((byte) purpose)
                        .putInt(credit)
                        .array());
    }

    public static CircuitFrame credit(int stream, int credit) {
        return new CircuitFrame(
                Kind.CREDIT,
                stream,
                ByteBuffer.allocate(Integer.BYTES).putInt(credit).array());
    }

    /** Of an {@code OPEN}. */
    public char purpose() {
        return (char) (payload[0] & 0xff);
    }

    /** Of an {@code OPEN} or a {@code CREDIT}. */
    public int credit() throws ProtocolException {
        int credit = ByteBuffer.wrap(payload).getInt(payload.length - Integer.BYTES);
        if (credit <= 0 || credit > (kind == Kind.OPEN ? MAX_CREDIT : MAX_RAISED_CREDIT))
            throw new ProtocolException("a credit of " + credit);
        return credit;
    }

    public int cost() {
        return payload.length + OVERHEAD;
    }
}
