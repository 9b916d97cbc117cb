package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.util.function.Consumer;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.Tls;
import potluck.platform.host.Endpoint;
import potluck.protocol.FrameStream;

/** A TLS connection to a known member of the pool. */
public final class Link implements Closeable {
    private final BatchingSocket batching;
    private final Credential peer;
    private final Route route;
    private final Endpoint local;
    private final Endpoint remote;
    private final InputStream in;
    private final OutputStream out;
    private final FrameStream frames;
    private final Consumer<Link> onClose;

    Link(Socket plain, BatchingSocket batching, Route route, Tls.Secured secured, Consumer<Link> onClose)
            throws IOException {
        this.batching = batching;
        this.peer = secured.peer();
        this.route = route;
        this.local = Endpoint.of(plain.getLocalAddress(), plain.getLocalPort());
        this.remote = Endpoint.of(plain.getInetAddress(), plain.getPort());
        this.in = secured.socket().getInputStream();
        this.out = secured.socket().getOutputStream();
        this.frames = new FrameStream(in, out);
        this.onClose = onClose;
    }

    public Credential peer() {
        return peer;
    }

    /** An end of a link, as a peer has named it. */
    static Endpoint endpoint(String text) throws ProtocolException {
        try {
            return Endpoint.parse(text);
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("it names no address");
        }
    }

    /** Whether it is translated is not known before the hellos. */
    Route route() {
        return route;
    }

    Endpoint local() {
        return local;
    }

    Endpoint remote() {
        return remote;
    }

    String remoteAddress() {
        return remote.address();
    }

    boolean leavesThisMachine() {
        return route.isRelayed() || !local.address().equals(remote.address());
    }

    /** Whether one machine has reached the port of another. */
    boolean wasDialled() {
        return route.kind() == Route.Kind.DIRECT && leavesThisMachine();
    }

    /** For the handshake, whose reads have a deadline. */
    public FrameStream frames() {
        return frames;
    }

    /** For what follows the handshake. From now on a read may wait for ever. */
    InputStream in() throws IOException {
        batching.setSoTimeout(0);
        return in;
    }

    OutputStream out() {
        return out;
    }

    /** Until {@link #sendBatch}, what is written to {@link #out} waits. */
    void beginBatch() {
        batching.beginBatch();
    }

    void sendBatch() throws IOException {
        batching.sendBatch();
    }

    /** Never blocks. Closing the TLS layer would, behind a write to a peer that has vanished. */
    @Override
    public void close() {
        batching.close();
        onClose.accept(this);
    }
}
