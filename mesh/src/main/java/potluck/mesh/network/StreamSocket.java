package potluck.mesh.network;

import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.time.Duration;
import potluck.platform.host.Ipv4;

/** A stream through a relay, as a socket. */
final class StreamSocket extends SocketForTls {
    private static final InetAddress NOWHERE = Ipv4.toInet("0.0.0.0");

    private final PeerStream stream;

    StreamSocket(PeerStream stream) {
        this.stream = stream;
    }

    @Override
    public InputStream getInputStream() {
        return stream.in();
    }

    @Override
    public OutputStream getOutputStream() {
        return stream.out();
    }

    @Override
    public InetAddress getInetAddress() {
        return NOWHERE;
    }

    @Override
    public InetAddress getLocalAddress() {
        return NOWHERE;
    }

    @Override
    public int getPort() {
        return 1;
    }

    @Override
    public int getLocalPort() {
        return 1;
    }

    @Override
    protected void limitReads(int millis) {
        stream.readTimeout(Duration.ofMillis(millis));
    }

    @Override
    protected void hangUp() {
        stream.close();
    }
}
