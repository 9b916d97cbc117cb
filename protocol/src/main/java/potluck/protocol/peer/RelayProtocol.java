package potluck.protocol.peer;

import java.net.ProtocolException;
import potluck.core.NodeId;
import potluck.protocol.Frame;

/**
 * How two members that cannot dial each other get a link. Each step is a {@link Frame} on a stream of a circuit.
 *
 * <pre>
 * caller              relay               callee
 * TARGET  --&gt;         opens a stream --&gt;
 *                                    &lt;--  HERE
 *         &lt;--  OFFER
 * then TLS from end to end, as on any link; the relay copies the bytes
 * </pre>
 *
 * A caller asks several relays at once, and closes the streams of all but the best. A relay that cannot help closes its.
 *
 * <p>Over the relayed circuit the two may then punch a hole. Each dials the relay from a new port, asks what it sees
 * ({@link Handshake#WHERE_AM_I}), and tells the other in a {@link Hole}. Then both dial that, from the same port.
 */
public final class RelayProtocol {
    /** The callee's id, as text. It is never an address. */
    public static final char TARGET = 't';
    /** Empty. */
    public static final char HERE = 'h';
    /** One byte: how busy the relay is, as milliseconds to add to its round trip. */
    public static final char OFFER = 'o';
    /** A {@link Hole} in JSON. */
    public static final char HOLE = 'p';

    private RelayProtocol() {}

    /** {@code seenAt} is the sender's address and port, as {@code observer} sees them. */
    public record Hole(NodeId observer, String seenAt) {}

    public static NodeId target(Frame frame) throws ProtocolException {
        try {
            if (frame.kind() == TARGET) return new NodeId(frame.text());
        } catch (IllegalArgumentException e) {
            // As any other frame.
        }
        throw new ProtocolException("it names no member");
    }

    public static int busyMillis(Frame frame) throws ProtocolException {
        if (frame.kind() != OFFER || frame.payload().length != 1) throw new ProtocolException("not an offer");
        return Byte.toUnsignedInt(frame.payload()[0]);
    }
}
