package potluck.mesh.network;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.function.Consumer;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.Tls;
import potluck.platform.Quietly;
import potluck.protocol.FrameStream;

/** A TLS connection to a known member of the pool. */
public final class Link implements PeerStream {
    /** The major version of everything that agents say to each other. */
    static final String VERSION = "1";

    static final char ACCEPTED = '+';
    static final char REFUSED = '-';

    private final Socket plain;
    private final Credential peer;
    private final InputStream in;
    private final OutputStream out;
    private final FrameStream frames;
    private final Consumer<Link> onClose;

    Link(Socket plain, Tls.Secured secured, Consumer<Link> onClose) throws IOException {
        this.plain = plain;
        this.peer = secured.peer();
        this.in = secured.socket().getInputStream();
        this.out = secured.socket().getOutputStream();
        this.frames = new FrameStream(in, out);
        this.onClose = onClose;
    }

    @Override
    public Credential peer() {
        return peer;
    }

    public String localAddress() {
        return plain.getLocalAddress().getHostAddress();
    }

    @Override
    public String remoteAddress() {
        return plain.getInetAddress().getHostAddress();
    }

    @Override
    public FrameStream frames() {
        return frames;
    }

    @Override
    public InputStream in() {
        return in;
    }

    @Override
    public OutputStream out() {
        return out;
    }

    /** How long a read may wait; zero means for ever. */
    @Override
    public void readTimeout(Duration timeout) throws IOException {
        plain.setSoTimeout((int) timeout.toMillis());
    }

    public boolean isClosed() {
        return plain.isClosed();
    }

    /** Never blocks. Closing the TLS layer would, behind a write to a peer that has vanished. */
    @Override
    public void close() {
        Quietly.close(plain);
        onClose.accept(this);
    }
}
