package potluck.protocol.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A message or a question from one agent to another. Each message of a circuit is a message of JGroups, and this is
 * the payload of those that are not JGroups' own. An answer is bare JSON, which JGroups matches with its question.
 *
 * <pre>
 * 1 byte     the length of the topic
 * the topic  such as "slots"; one that the receiver does not know is ignored
 * the rest   JSON, of the type that belongs to the topic
 * </pre>
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record Envelope(String topic, byte[] body) {
    public static Envelope decode(byte[] bytes) throws ProtocolException {
        int bodyStart = bytes.length == 0 ? 1 : 1 + (bytes[0] & 0xff);
        if (bytes.length < bodyStart) throw new ProtocolException("a message is cut short");
        return new Envelope(
                new String(bytes, 1, bodyStart - 1, UTF_8), Arrays.copyOfRange(bytes, bodyStart, bytes.length));
    }

    public byte[] encode() {
        byte[] name = topic.getBytes(UTF_8);
        return ByteBuffer.allocate(1 + name.length + body.length)
                .put((byte) name.length)
                .put(name)
                .put(body)
                .array();
    }
}
