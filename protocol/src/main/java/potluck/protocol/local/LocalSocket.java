package potluck.protocol.local;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import potluck.protocol.BlockInputStream;
import potluck.protocol.FrameStream;

/** A connection on the agent's Unix socket, and the kinds of frame that cross it. */
public final class LocalSocket implements Closeable {
    /** Each side's first frame: its major version of this API. */
    public static final char VERSION = 'V';

    public static final String CURRENT_VERSION = "2";

    /** From the command: a {@link Request} as JSON. */
    public static final char REQUEST = 'Q';

    /** From the command: an {@link Invocation}. */
    public static final char RUN = 'R';

    /** From {@code exec}, after its request: the command, as {@code native/src/visit.h} has it. */
    public static final char EXEC = 'c';

    /** From the command, in answer to {@link #WANT_STDIN}. Empty at the end of input. */
    public static final char STDIN = '0';

    /** From the command: the user interrupted it. */
    public static final char INTERRUPT = 'C';

    /** From the command: nobody reads its stdout any more. */
    public static final char STDOUT_CLOSED = 'P';

    /** From the command: a signal for the ranks, in decimal. */
    public static final char SIGNAL = 'S';

    /** From the command: the status of what it was told to start, as a shell shows it, in decimal. */
    public static final char COMMAND_ENDED = 'E';

    /** From the agent: the process spec of the command of {@code alloc} or {@code shell}, which the command is to start. */
    public static final char START_COMMAND = 'c';

    /** The same for a build, which gets no input and writes only to stderr. */
    public static final char START_BUILD = 'm';

    /** From the agent: a question for the user's terminal. */
    public static final char QUESTION = 'q';

    /** From the command: "once", "always" or "no". It is empty if nobody has answered. */
    public static final char ANSWER = 'A';

    /** From the agent: rank 0 has a terminal. The command's input is then as {@code native/src/pty.h} has it. */
    public static final char PTY = 'y';

    public static final char WANT_STDIN = 'i';
    public static final char STDOUT = '1';
    public static final char STDERR = '2';

    /** From the agent: the answer to a request, as JSON. A long one takes several frames. */
    public static final char RESULT = 'r';

    /** From the agent: the arguments of {@code run} ask for help or are wrong, which the command explains. */
    public static final char EXPLAIN_USAGE = 'u';

    /**
     * From the agent: where a step of a patient script stands. If the agent ends, the command sends the latest to the next
     * agent, in place of {@link #RUN} and before it.
     */
    public static final char BOOKMARK = 'b';

    /** From the agent: whole frames, which the command is to get all or none of. */
    public static final char TOGETHER = 't';

    /** From the agent: the command has made a job, and must not ask another agent for the same. */
    public static final char ONLY_ONCE = 'o';

    /** From the agent, last: the status to exit with, in decimal. */
    public static final char EXIT = 'x';

    private final SocketChannel channel;
    private final FrameStream frames;

    public LocalSocket(SocketChannel channel) {
        this.channel = channel;
        this.frames = new FrameStream(new Reader(), new Writer());
    }

    public FrameStream frames() {
        return frames;
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException e) {
            // It is as closed as it will get.
        }
    }

    // The JDK's own adapters share one lock, so a blocked read would stop every write.
    private final class Reader extends BlockInputStream {
        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            return channel.read(ByteBuffer.wrap(bytes, offset, length));
        }
    }

    private final class Writer extends OutputStream {
        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, length);
            while (buffer.hasRemaining()) channel.write(buffer);
        }
    }
}
