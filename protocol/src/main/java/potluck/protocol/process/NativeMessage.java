package potluck.protocol.process;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;

/**
 * What the agent and the native program exchange: a frame whose payload is two numbers of 8 bytes, then any bytes.
 *
 * <p>The agent writes orders to a supervisor's stdin. Reports come on its stdout, and the ranks' output on its stderr,
 * so that output which waits holds up nothing else. {@code native/src/supervisor.h} says what each kind carries.
 */
public final class NativeMessage {
    public static final char BEAT = 'b';
    public static final char ADD_RANKS = 'r';
    public static final char SHARE_INPUT = 'i';
    public static final char ALLOW_CALLS = 'a';
    public static final char START = 's';
    public static final char FEED = 'f';
    public static final char SIGNAL = 'k';
    public static final char TRACE = 't';
    public static final char ANSWER_CALL = 'l';
    public static final char SERVE_PMI = 'p';
    public static final char END_BARRIER = 'e';
    public static final char STOP = 'x';

    // For the keeper: see keeper.c.
    public static final char ATTACH = 'A';
    public static final char REPLAY = 'R';
    public static final char ACKNOWLEDGE = 'K';
    public static final char QUIT = 'Q';

    public static final char RANK_STARTED = 'S';
    public static final char RANK_ENDED = 'E';
    public static final char UNFINALIZED = 'U';
    public static final char COMPLETE = 'D';
    public static final char AT_BARRIER = 'B';
    public static final char ABORTED = 'A';
    public static final char OBSERVED = 'O';
    public static final char WORDS = 'W';
    public static final char EXITED = 'X';
    public static final char STUB_CALLED = 'C';
    public static final char ASKED = 'Q';
    public static final char FED = 'F';
    public static final char STALLED = 'T';
    public static final char STOPPED = 'Z';
    public static final char COMPLAINT = '!';

    // On a job's own socket: see job_socket.h.
    public static final char ENTER = 'v';

    public static final char RANK_STDOUT = '1';
    public static final char RANK_STDERR = '2';

    public static final int NUMBERS = 2 * Long.BYTES;

    private final char kind;
    private final long first;
    private final long second;
    private final byte[] bytes;

    public NativeMessage(char kind, long first, long second, byte[] bytes) {
        this.kind = kind;
        this.first = first;
        this.second = second;
        this.bytes = bytes;
    }

    public NativeMessage(char kind, long first, long second) {
        this(kind, first, second, new byte[0]);
    }

    public static NativeMessage read(FrameStream frames) throws IOException {
        Frame frame = frames.read();
        byte[] payload = frame.payload();
        if (payload.length < NUMBERS) throw new ProtocolException("a message of " + payload.length + " bytes");
        ByteBuffer numbers = ByteBuffer.wrap(payload);
        return new NativeMessage(
                frame.kind(),
                numbers.getLong(),
                numbers.getLong(),
                Arrays.copyOfRange(payload, NUMBERS, payload.length));
    }

    public byte[] encode() {
        return ByteBuffer.allocate(FrameStream.HEADER + NUMBERS + bytes.length)
                .put((byte) kind)
                .putInt(NUMBERS + bytes.length)
                .putLong(first)
                .putLong(second)
                .put(bytes)
                .array();
    }

    public char kind() {
        return kind;
    }

    public long first() {
        return first;
    }

    public long second() {
        return second;
    }

    public byte[] bytes() {
        return bytes;
    }
}
