package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import potluck.mesh.identity.Credential;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;

/** A two-way stream of bytes to one member. It has its own flow control, so a reader that stalls holds up no other. */
public interface PeerStream extends Closeable {
    Credential peer();

    /** The address that the peer's packets come from; empty unless nothing on the way changes it. */
    String remoteAddress();

    /** A read ends with -1 once the peer has closed and all its bytes are read, and fails if the stream was cut. */
    InputStream in();

    OutputStream out();

    /** The same bytes as frames. */
    FrameStream frames();

    /** It must not block. */
    interface FrameTaker {
        void take(ReusedFrame frame) throws IOException;
    }

    /**
     * Reads frames into {@code frame} until the stream ends, which throws as a read would. {@code taker} may be called on the thread that
     * reads the link, which saves each frame the wait for this one.
     */
    default void takeFrames(ReusedFrame frame, FrameTaker taker) throws IOException {
        FrameStream frames = frames();
        while (true) {
            frames.read(frame);
            taker.take(frame);
        }
    }

    /** Whether a write of so many bytes would return without waiting. */
    boolean takesAtOnce(int bytes);

    /** How long a read may wait; zero, the default, means for ever. */
    void readTimeout(Duration timeout);

    /** Never blocks. What was written still arrives; a read or write that is blocked at either end fails. */
    @Override
    void close();
}
