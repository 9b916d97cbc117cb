package potluck.protocol.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;

/**
 * The answer to a {@link FileCall}.
 *
 * @param result minus an errno if the call failed
 */
public record FileReply(long result, ByteBuffer data) {
    public static final char REPLY = 'r';

    /** Not an answer: another process waits for the lease of the handle that is the frame's number. */
    public static final char RECALL = 'b';

    /** Nor is this: the sync whose ticket is the frame's number is done. Its result follows in eight bytes. */
    public static final char SYNCED = 'n';

    private static final int MAX_ERRNO = 511;

    public FileReply {
        // The kernel would refuse the number, or take it for one of its own orders.
        if (result < -MAX_ERRNO) result = -Errno.EIO;
    }

    public static FileReply of(long result) {
        return new FileReply(result, ByteBuffer.allocate(0));
    }

    public static FileReply failure(int errno) {
        return of(-errno);
    }

    /** For {@link #in}. */
    public static ReusedFrame newFrame() {
        return new ReusedFrame(Long.BYTES);
    }

    /** Its data lies in {@code frame}, and so lasts until the next is read. */
    public static FileReply in(ReusedFrame frame) {
        return new FileReply(frame.numbers().getLong(0), ByteBuffer.wrap(frame.bytes(), 0, frame.length()));
    }

    public FileReply copy() {
        return new FileReply(
                result,
                ByteBuffer.allocate(data.remaining()).put(data.duplicate()).flip());
    }

    public boolean failed() {
        return result < 0;
    }

    /** 0 if it did not fail. */
    public int errno() {
        return failed() ? (int) -result : 0;
    }

    public FileStatus status() {
        return FileStatus.readFrom(data.duplicate());
    }

    public void writeTo(FrameStream frames, char kind) throws IOException {
        byte[] number = ByteBuffer.allocate(Long.BYTES).putLong(result).array();
        frames.write(kind, number, data.array(), data.arrayOffset() + data.position(), data.remaining());
    }
}
