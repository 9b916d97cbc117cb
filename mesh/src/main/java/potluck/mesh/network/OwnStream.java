package potluck.mesh.network;

import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import potluck.mesh.identity.Credential;
import potluck.platform.Quietly;
import potluck.protocol.FramePipe;
import potluck.protocol.FrameStream;

/** One end of a stream from this node to itself. Its other end cannot go silent, so a read has no timeout. */
record OwnStream(Credential peer, FramePipe pipe) implements PeerStream {
    @Override
    public String remoteAddress() {
        return "";
    }

    @Override
    public InputStream in() {
        return pipe.in();
    }

    @Override
    public OutputStream out() {
        return pipe.out();
    }

    @Override
    public FrameStream frames() {
        return pipe.frames();
    }

    @Override
    public boolean takesAtOnce(int bytes) {
        return false;
    }

    @Override
    public void readTimeout(Duration timeout) {}

    @Override
    public void close() {
        Quietly.close(pipe);
    }
}
