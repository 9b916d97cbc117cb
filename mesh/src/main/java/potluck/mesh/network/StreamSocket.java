package potluck.mesh.network;

import java.net.InetAddress;
import java.net.Proxy;
import java.net.Socket;

import java.time.Duration;
import java.io.InputStream;
import potluck.platform.host.Ipv4;
import java.io.OutputStream;

/** A stream through a relay, with as much of a socket as TLS asks for. */
final class StreamSocket extends Socket {
    private static final InetAddress NOWHERE = Ipv4.toInet("0.0.0.0");

    private final PeerStream stream;
    private volatile int timeoutMillis;
    private volatile boolean shut;

    StreamSocket(PeerStream stream) {
        super(Proxy.NO_PROXY);
        this.stream = stream;
    }

    @Override
    public InputStream getInputStream() { return stream.in(); }

    @Override
    public OutputStream getOutputStream() { return stream.out(); }

    @Override
    public boolean isConnected() { return true; }

    @Override
    public boolean isClosed() { return shut; }

    @Override
    public InetAddress getInetAddress() { return NOWHERE; }

    @Override
    public InetAddress getLocalAddress() { return NOWHERE; }

    @Override
    public int getPort() { return 1; }

    @Override
    public int getLocalPort() { return 1; }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // the field is volatile
    public void setSoTimeout(int millis) {
        timeoutMillis = millis;
        stream.readTimeout(Duration.ofMillis(millis));
    }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized")
    public int getSoTimeout() { return timeoutMillis; }

    @Override
    public int getSoLinger() { return -1; }

    @Override
    public void setTcpNoDelay(boolean on) {}

    @Override
    public void setKeepAlive(boolean on) {}

    @Override
    public void shutdownInput() {}

    @Override
    public void shutdownOutput() {}

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized")
    public void close() {
        shut = true;
        stream.close();
    }
}
