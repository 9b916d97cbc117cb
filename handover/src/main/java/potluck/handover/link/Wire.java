package potluck.handover.link;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.LongConsumer;
import java.util.zip.Deflater;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;
import org.apache.commons.io.IOUtils;
import potluck.core.Failure;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.state.Home;
import potluck.protocol.BlockInputStream;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;

/** One end of a conversation: values, bodies of bytes, and in place of either a failure, which the reader gets thrown. */
public final class Wire implements Closeable {
    private static final char VALUE = 'j';
    private static final char FAILED = 'f';
    private static final char PART = 'd';
    private static final char LAST_PART = 'e';
    private static final long MOST_LIST_BYTES = 1L << 30;
    private static final int PART_BYTES = 1 << 17;

    private final FrameStream frames;
    private final Closeable connection;
    private final byte[] buffer = new byte[PART_BYTES];

    public Wire(FrameStream frames, Closeable connection) {
        this.frames = frames;
        this.connection = connection;
    }

    public FrameStream frames() {
        return frames;
    }

    public void send(Object value) throws IOException {
        frames.write(VALUE, Json.write(value));
    }

    /** Tells the other end why this one gives up. */
    public void fail(String problem, Exception error) {
        Quietly.close(() -> frames.write(FAILED, Json.write(Causes.asFailure(problem, error))));
    }

    private Frame next() throws IOException {
        Frame frame = frames.read();
        if (frame.kind() != FAILED) return frame;
        Failure why = Json.read(frame.payload(), Failure.class);
        throw (why.status() == 0 ? Failure.cannot(why.problem(), why.cause(), why.remedy()) : why).exception();
    }

    public <T> T receive(Class<T> type) throws IOException {
        return Json.read(next().payload(), type);
    }

    /** After a write has failed: the other end may have said why before it hung up. */
    private void throwIfFailed() {
        try {
            next();
        } catch (IOException e) {
            // It has not.
        }
    }

    /** {@code progress} hears of each number of bytes. */
    public void sendBody(InputStream in, LongConsumer progress) throws IOException {
        for (int count = PART_BYTES; count == PART_BYTES; progress.accept(count)) {
            count = in.readNBytes(buffer, 0, PART_BYTES);
            try {
                frames.write(count == PART_BYTES ? PART : LAST_PART, buffer, 0, count);
            } catch (IOException e) {
                throwIfFailed();
                throw e;
            }
        }
    }

    /** It must be read to its end before anything else is. */
    public InputStream body() {
        return new BlockInputStream() {
            private ByteBuffer part = ByteBuffer.allocate(0);
            private boolean isLast;

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                while (!part.hasRemaining()) {
                    if (isLast) return -1;
                    Frame frame = next();
                    isLast = frame.kind() != PART;
                    part = ByteBuffer.wrap(frame.payload());
                }
                int count = Math.min(length, part.remaining());
                part.get(bytes, offset, count);
                return count;
            }
        };
    }

    /** For a list of files, which packs well. */
    public void sendList(Path file) throws IOException {
        Deflater packer = new Deflater(Deflater.BEST_SPEED);
        try (InputStream in = new DeflaterInputStream(Files.newInputStream(file), packer, PART_BYTES)) {
            sendBody(in, any -> {});
        } finally {
            packer.end();
        }
    }

    public void receiveList(Path file) throws IOException {
        Home.makePrivate(Objects.requireNonNull(file.getParent()));
        InputStream packed = body();
        try (InputStream in = new InflaterInputStream(packed);
                OutputStream out = Files.newOutputStream(file)) {
            if (IOUtils.copyLarge(in, out, 0, MOST_LIST_BYTES) == MOST_LIST_BYTES)
                throw new ProtocolException("a list of files is too long");
            packed.transferTo(OutputStream.nullOutputStream());
        }
    }

    @Override
    public void close() {
        Quietly.close(connection);
    }
}
