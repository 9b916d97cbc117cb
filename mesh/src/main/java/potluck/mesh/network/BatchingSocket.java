package potluck.mesh.network;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import potluck.platform.Quietly;
import potluck.protocol.BlockInputStream;

/**
 * Lies between TLS and a real socket. The JDK's TLS makes one system call for each record that it writes and two for
 * each that it reads, which costs more than the encryption. The buffers grow only on a link that carries bulk data.
 */
final class BatchingSocket extends SocketForTls {
    private static final int FIRST_BYTES = 1 << 10;
    private static final int MAX_READ_BYTES = 64 << 10;
    // Some paths drop full-size packets without a word. A node there can still join if the agents' talk comes in
    // packets
    // that any path takes, and is then told what is wrong.
    private static final int SAFE_PACKET_BYTES = 1200;
    private static final int MAX_TALK_BYTES = 4 * SAFE_PACKET_BYTES;

    private final Socket socket;
    private final Input in;
    private final Output out;

    BatchingSocket(Socket socket) throws IOException {
        this.socket = socket;
        in = new Input(socket.getInputStream());
        out = new Output(socket.getOutputStream());
    }

    /** The next byte, which is still to be read; -1 at the end. */
    int peek() throws IOException {
        return in.peek();
    }

    /** Until {@link #sendBatch}, what is written waits. */
    void beginBatch() {
        out.setBatching(true);
    }

    void sendBatch() throws IOException {
        out.setBatching(false);
        out.flush();
    }

    @Override
    public InputStream getInputStream() {
        return in;
    }

    @Override
    public OutputStream getOutputStream() {
        return out;
    }

    @Override
    public InetAddress getInetAddress() {
        return socket.getInetAddress();
    }

    @Override
    public int getPort() {
        return socket.getPort();
    }

    @Override
    protected void limitReads(int millis) throws SocketException {
        socket.setSoTimeout(millis);
    }

    @Override
    protected void hangUp() {
        Quietly.close(socket);
    }

    private static final class Input extends BlockInputStream {
        private final InputStream source;
        private ByteBuffer buffer = ByteBuffer.allocate(FIRST_BYTES).limit(0);

        Input(InputStream source) {
            this.source = source;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            if (length > 0 && !buffer.hasRemaining() && !fill()) return -1;
            int count = Math.min(length, buffer.remaining());
            buffer.get(bytes, offset, count);
            return count;
        }

        int peek() throws IOException {
            return buffer.hasRemaining() || fill() ? buffer.get(buffer.position()) & 0xff : -1;
        }

        private boolean fill() throws IOException {
            if (buffer.limit() == buffer.capacity() && buffer.capacity() < MAX_READ_BYTES)
                buffer = ByteBuffer.allocate(2 * buffer.capacity()).limit(0);
            int count = source.read(buffer.array());
            buffer.position(0).limit(Math.max(0, count));
            return count > 0;
        }
    }

    /** TLS may also write from the reading thread, as when it changes keys. */
    private static final class Output extends OutputStream {
        private final OutputStream sink;
        private final ByteArrayOutputStream waiting = new ByteArrayOutputStream();
        private boolean batching;

        Output(OutputStream sink) {
            this.sink = sink;
        }

        synchronized void setBatching(boolean value) {
            batching = value;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
            if (batching || waiting.size() > 0) waiting.write(bytes, offset, length);
            else if (length > MAX_TALK_BYTES) sink.write(bytes, offset, length);
            else {
                for (int sent = 0; sent < length; sent += SAFE_PACKET_BYTES)
                    sink.write(bytes, offset + sent, Math.min(SAFE_PACKET_BYTES, length - sent));
            }
        }

        @Override
        public synchronized void flush() throws IOException {
            if (batching || waiting.size() == 0) return;
            waiting.writeTo(sink);
            waiting.reset();
        }
    }
}
