package potluck.protocol.peer;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import potluck.protocol.Frame;

/**
 * How a link between two agents begins. After TLS, the side that dialled sends one {@link Frame}, and gets one back.
 *
 * <pre>
 * dialler                      listener
 * G  version                   +  a greeting in JSON; then the link is closed
 * W  version                   +  the dialler's address and port, as text; then the link is closed
 * C  version, space, Hello     +  Hello; then both send {@link CircuitFrame}s
 *                              x  the two dialled each other at once, and the other link is the one to keep
 * any of these                 -  a refusal in JSON: a failure, the pool's policy and the refuser's version
 * </pre>
 *
 * <p>A dialler that finds an evicted node sends the refusal itself, as its first frame. The version is in decimal
 * digits. Every version must keep it and the refusal as they are, so that any two agents can tell which is the older.
 */
public final class Handshake {
    /** The major version of everything that agents say to each other. */
    public static final int VERSION = 3;

    public static final char GREETING = 'G';
    public static final char CIRCUIT = 'C';
    public static final char WHERE_AM_I = 'W';
    public static final char ACCEPTED = '+';
    public static final char CROSSED = 'x';
    public static final char REFUSED = '-';

    private static final int MAX_VERSION_DIGITS = 4;

    private Handshake() {}

    /** The dialler's frame. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    public record Opening(char kind, int version, byte[] body) {
        public static Opening of(Frame frame) throws ProtocolException {
            byte[] bytes = frame.payload();
            int version = 0;
            int end = 0;
            for (; end < bytes.length && bytes[end] != ' '; end++) {
                if (end == MAX_VERSION_DIGITS || bytes[end] < '0' || bytes[end] > '9')
                    throw new ProtocolException("not a version");
                version = version * 10 + bytes[end] - '0';
            }
            if (end == 0) throw new ProtocolException("no version");
            return new Opening(
                    frame.kind(), version, Arrays.copyOfRange(bytes, Math.min(end + 1, bytes.length), bytes.length));
        }

        public byte[] payload() {
            byte[] digits = (version + (body.length == 0 ? "" : " ")).getBytes(US_ASCII);
            return ByteBuffer.allocate(digits.length + body.length)
                    .put(digits)
                    .put(body)
                    .array();
        }
    }

    /**
     * Where one end of a circuit stands: four numbers of eight bytes, then two texts with a space between. If the listener has the dialler's session, both
     * go on from the first frame that the other lacks. If not, the listener names a new one, and both start afresh.
     *
     * @param agent random, and new at each start of the sender's agent
     * @param serial grows with each hello of that agent, so that one that was overtaken can be ignored
     * @param session 0 if the sender has none
     * @param received how many numbered frames of that session the sender has had
     * @param ownEnd the sender's address and port on this link, as it knows them
     * @param peersEnd those of the other end, as the sender sees them
     */
    public record Hello(long agent, long serial, long session, long received, String ownEnd, String peersEnd) {
        private static final int NUMBERS = 4 * Long.BYTES;

        public static Hello decode(byte[] bytes) throws ProtocolException {
            String[] ends = bytes.length < NUMBERS
                    ? new String[0]
                    : new String(bytes, NUMBERS, bytes.length - NUMBERS, US_ASCII).split(" ", 3);
            if (ends.length < 2) throw new ProtocolException("a hello is cut short");
            ByteBuffer numbers = ByteBuffer.wrap(bytes);
            return new Hello(
                    numbers.getLong(), numbers.getLong(), numbers.getLong(), numbers.getLong(), ends[0], ends[1]);
        }

        public byte[] encode() {
            byte[] ends = (ownEnd + " " + peersEnd).getBytes(US_ASCII);
            return ByteBuffer.allocate(NUMBERS + ends.length)
                    .putLong(agent)
                    .putLong(serial)
                    .putLong(session)
                    .putLong(received)
                    .put(ends)
                    .array();
        }
    }
}
