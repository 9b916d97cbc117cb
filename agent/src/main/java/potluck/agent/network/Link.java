package potluck.agent.network;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.function.Consumer;
import potluck.agent.api.FrameStream;
import potluck.agent.api.Quietly;
import potluck.agent.identity.Credential;
import potluck.agent.identity.Tls;

/** A TLS connection to a known member of the pool. */
public final class Link implements Closeable {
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

    public Credential peer() {
        return peer;
    }

    public String localAddress() {
        return plain.getLocalAddress().getHostAddress();
    }

    public String remoteAddress() {
        return plain.getInetAddress().getHostAddress();
    }

    public FrameStream frames() {
        return frames;
    }

    public InputStream in() {
        return in;
    }

    public OutputStream out() {
        return out;
    }

    /** How long a read may wait; zero means for ever. */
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
