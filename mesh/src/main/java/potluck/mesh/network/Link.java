package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.function.Consumer;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.Tls;
import potluck.platform.Quietly;
import potluck.protocol.FrameStream;

/** A TLS connection to a known member of the pool. */
public final class Link implements Closeable {
    private final Socket plain;
    private final Credential peer;
    private final String localAddress;
    private final InputStream in;
    private final OutputStream out;
    private final FrameStream frames;
    private final Consumer<Link> onClose;

    Link(Socket plain, Tls.Secured secured, Consumer<Link> onClose) throws IOException {
        this.plain = plain;
        this.peer = secured.peer();
        this.localAddress = plain.getLocalAddress().getHostAddress();
        this.in = secured.socket().getInputStream();
        this.out = secured.socket().getOutputStream();
        this.frames = new FrameStream(in, out);
        this.onClose = onClose;
    }

    public Credential peer() {
        return peer;
    }

    String localAddress() {
        return localAddress;
    }

    String remoteAddress() {
        return plain.getInetAddress().getHostAddress();
    }

    boolean leavesThisMachine() {
        return !localAddress.equals(remoteAddress());
    }

    /** For the handshake, whose reads have a deadline. */
    public FrameStream frames() {
        return frames;
    }

    /** For what follows the handshake. From now on a read may wait for ever. */
    InputStream in() throws IOException {
        plain.setSoTimeout(0);
        return in;
    }

    OutputStream out() {
        return out;
    }

    /** Never blocks. Closing the TLS layer would, behind a write to a peer that has vanished. */
    @Override
    public void close() {
        Quietly.close(plain);
        onClose.accept(this);
    }
}
