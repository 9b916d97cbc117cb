package potluck.mesh.network;

import java.net.Proxy;
import java.net.Socket;
import java.net.SocketException;

/** As much of a socket as TLS asks for, over streams that a subclass has. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // the fields are volatile, and closing must never wait
public abstract class SocketForTls extends Socket {
    private volatile int timeoutMillis;
    private volatile boolean shut;

    protected SocketForTls() {
        super(Proxy.NO_PROXY);
    }

    /** 0 means for ever. */
    protected abstract void limitReads(int millis) throws SocketException;

    protected abstract void hangUp();

    @Override
    public boolean isConnected() {
        return true;
    }

    @Override
    public boolean isClosed() {
        return shut;
    }

    @Override
    public void setSoTimeout(int millis) throws SocketException {
        timeoutMillis = millis;
        limitReads(millis);
    }

    @Override
    public int getSoTimeout() {
        return timeoutMillis;
    }

    @Override
    public int getSoLinger() {
        return -1;
    }

    @Override
    public void setTcpNoDelay(boolean on) {}

    @Override
    public void setKeepAlive(boolean on) {}

    @Override
    public void shutdownInput() {}

    @Override
    public void shutdownOutput() {}

    @Override
    public void close() {
        shut = true;
        hangUp();
    }
}
