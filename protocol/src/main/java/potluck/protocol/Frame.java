package potluck.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

/** One unit of a {@link FrameStream}. Each protocol names its own kinds. */
@SuppressWarnings("ArrayRecordComponent") // frames are passed on, never compared, and copying them would cost
public record Frame(char kind, byte[] payload) {
    public String text() {
        return new String(payload, UTF_8);
    }
}
