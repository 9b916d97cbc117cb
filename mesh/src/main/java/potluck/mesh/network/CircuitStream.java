package potluck.mesh.network;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import potluck.mesh.identity.Credential;
import potluck.protocol.BlockInputStream;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;
import potluck.protocol.peer.CircuitFrame;
import potluck.protocol.peer.CircuitFrame.Kind;

/** One stream of a circuit. The package's methods are called with the circuit's lock held; the others take it. */
final class CircuitStream implements PeerStream {
    private static final int MAX_OUTBOX_BYTES = 128 << 10;
    private static final int CREDITS_PER_WINDOW = 4;

    /** What a stream needs of its circuit. */
    interface Carrier {
        Credential peer();

        String remoteAddress();

        SpareBuffers buffers();

        ReceiveWindow newWindow(int bytes);

        /** With the lock held: the stream has a frame in its outbox. */
        void hasOutput(CircuitStream stream);

        /** With the lock held: {@code frame} goes ahead of all data. */
        void sendUrgently(CircuitFrame frame);

        /** Without the lock: sends what is waiting. */
        void flush();
    }

    final int id;

    private final Carrier carrier;
    private final Lock lock;
    private final Condition readable;
    private final Condition writable;
    private final Condition ended;
    private final int firstWindow;
    private final ReceiveWindow window;
    private final InputStream in = new Input();
    private final OutputStream out = new Output();
    private final FrameStream frames = new FrameStream(in, out);

    private final Deque<CircuitFrame> inbox = new ArrayDeque<>();
    private int readOffset;
    private int unread;
    private int awaited;
    private int peersCredit;
    private int creditOwed;
    private volatile long readTimeoutNanos;
    private volatile @Nullable Taking taking;

    private final Deque<CircuitFrame> outbox = new ArrayDeque<>();
    private int outboxBytes;
    private int credit;

    private boolean closed;
    private boolean peerClosed;
    private @Nullable String cutBecause;

    CircuitStream(int id, int window, Carrier carrier, Lock lock) {
        this.id = id;
        firstWindow = window;
        this.window = carrier.newWindow(window);
        this.carrier = carrier;
        this.lock = lock;
        readable = lock.newCondition();
        writable = lock.newCondition();
        ended = lock.newCondition();
        credit = window;
        peersCredit = window;
    }

    @Override
    public Credential peer() {
        return carrier.peer();
    }

    @Override
    public String remoteAddress() {
        return carrier.remoteAddress();
    }

    @Override
    public InputStream in() {
        return in;
    }

    @Override
    public OutputStream out() {
        return out;
    }

    @Override
    public FrameStream frames() {
        return frames;
    }

    private record Taking(ReusedFrame frame, FrameTaker taker, Lock turn) {}

    @Override
    public void takeFrames(ReusedFrame frame, FrameTaker taker) throws IOException {
        taking = new Taking(frame, taker, new ReentrantLock());
        deliver();
        lock.lock();
        try {
            while (!closed && !hasEnded()) ended.await();
        } catch (InterruptedException e) {
            throw interrupted();
        } finally {
            lock.unlock();
        }
        deliver();
        throw cutBecause != null ? new SocketException(cutBecause) : new EOFException("the stream is closed");
    }

    /** Without the lock: passes on the whole frames that have come, if they have a taker. */
    void deliver() {
        Taking now = taking;
        if (now == null) return;
        now.turn().lock();
        try {
            while (hasWholeFrame()) {
                frames.read(now.frame());
                now.taker().take(now.frame());
            }
        } catch (IOException e) {
            close();
        } finally {
            now.turn().unlock();
        }
    }

    private boolean hasWholeFrame() throws ProtocolException {
        lock.lock();
        try {
            if (unread < FrameStream.HEADER) return false;
            long length = 0;
            int at = -readOffset;
            for (Iterator<CircuitFrame> parts = inbox.iterator(); at < FrameStream.HEADER; ) {
                byte[] part = parts.next().payload();
                for (int i = Math.max(0, 1 - at); i < part.length && at + i < FrameStream.HEADER; i++)
                    length = length << 8 | (part[i] & 0xff);
                at += part.length;
            }
            if (length > firstWindow / 2)
                throw new ProtocolException("a frame for which the peer will never have credit");
            return unread >= FrameStream.HEADER + length;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public boolean takesAtOnce(int bytes) {
        int cost = bytes + CircuitFrame.OVERHEAD * (bytes / CircuitFrame.MAX_PAYLOAD + 2);
        lock.lock();
        try {
            return cost <= credit && outboxBytes + cost <= MAX_OUTBOX_BYTES;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void readTimeout(Duration timeout) {
        readTimeoutNanos = timeout.toNanos();
    }

    @Override
    public void close() {
        lock.lock();
        try {
            if (closed) return;
            closed = true;
            window.end();
            inbox.clear();
            unread = 0;
            if (!hasEnded()) enqueue(CircuitFrame.empty(Kind.CLOSE, id));
            wakeAll();
        } finally {
            lock.unlock();
        }
        carrier.flush();
    }

    private boolean hasEnded() {
        return peerClosed || cutBecause != null;
    }

    private void wakeAll() {
        readable.signalAll();
        writable.signalAll();
        ended.signalAll();
    }

    void enqueue(CircuitFrame frame) {
        outbox.add(frame);
        outboxBytes += frame.cost();
        carrier.hasOutput(this);
    }

    boolean hasOutput() {
        return !outbox.isEmpty();
    }

    int nextCost() {
        return outbox.getFirst().cost();
    }

    CircuitFrame takeNext() {
        CircuitFrame frame = outbox.removeFirst();
        outboxBytes -= frame.cost();
        // Waking the writer for each frame would cost more than the frame does.
        if (outboxBytes <= MAX_OUTBOX_BYTES / 2) writable.signalAll();
        return frame;
    }

    void onData(CircuitFrame frame) throws ProtocolException {
        if (frame.cost() > peersCredit) throw new ProtocolException("it sent data without credit");
        peersCredit -= frame.cost();
        if (closed) return;
        inbox.add(frame);
        unread += frame.payload().length;
        // A peer that runs out of credit sends no more, however much is awaited.
        if (unread >= awaited || peersCredit < window.bytes() / 2) readable.signalAll();
    }

    void onCredit(int more) throws ProtocolException {
        if (credit + more > (firstWindow < CircuitFrame.MAX_CREDIT ? firstWindow : CircuitFrame.MAX_RAISED_CREDIT))
            throw new ProtocolException("it gave back more credit than was used");
        credit += more;
        writable.signalAll();
    }

    void onClose() {
        peerClosed = true;
        outbox.clear();
        wakeAll();
    }

    /** What has arrived can still be read. After that, reads fail as writes do. */
    void cut(String reason) {
        cutBecause = reason;
        outbox.clear();
        wakeAll();
    }

    private static InterruptedIOException interrupted() {
        Thread.currentThread().interrupt();
        return new InterruptedIOException();
    }

    private final class Input extends BlockInputStream {
        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            return read(bytes, offset, length, 1);
        }

        /** Waking the reader for each frame would cost more than the frame does. */
        @Override
        public int readNBytes(byte[] bytes, int offset, int length) throws IOException {
            int count = 0;
            for (int part; count < length && (part = read(bytes, offset + count, length - count, length - count)) > 0; )
                count += part;
            return count;
        }

        private int read(byte[] bytes, int offset, int length, int wanted) throws IOException {
            Objects.checkFromIndexSize(offset, length, bytes.length);
            if (length == 0) return 0;
            int count;
            lock.lock();
            try {
                awaited = wanted;
                if (!awaitData()) return -1;
                count = take(bytes, offset, length);
                if (creditOwed < firstWindow / CREDITS_PER_WINDOW || hasEnded()) return count;
                creditOwed += window.taken(creditOwed, unread);
                carrier.sendUrgently(CircuitFrame.credit(id, creditOwed));
                peersCredit += creditOwed;
                creditOwed = 0;
            } catch (InterruptedException e) {
                throw interrupted();
            } finally {
                lock.unlock();
            }
            carrier.flush();
            return count;
        }

        private boolean awaitData() throws IOException, InterruptedException {
            long left = readTimeoutNanos == 0 ? Long.MAX_VALUE : readTimeoutNanos;
            while (inbox.isEmpty()) {
                if (closed) throw new SocketException("the stream is closed");
                if (cutBecause != null) throw new SocketException(cutBecause);
                if (peerClosed) return false;
                if (left <= 0) throw new SocketTimeoutException("nothing came in time");
                left = readable.awaitNanos(left);
            }
            return true;
        }

        private int take(byte[] bytes, int offset, int length) {
            int count = 0;
            while (count < length && !inbox.isEmpty()) {
                byte[] payload = inbox.getFirst().payload();
                int part = Math.min(length - count, payload.length - readOffset);
                System.arraycopy(payload, readOffset, bytes, offset + count, part);
                count += part;
                readOffset += part;
                if (readOffset == payload.length) {
                    creditOwed += inbox.getFirst().cost();
                    carrier.buffers().recycle(inbox.removeFirst());
                    readOffset = 0;
                }
            }
            unread -= count;
            return count;
        }

        @Override
        public void close() {
            CircuitStream.this.close();
        }
    }

    private final class Output extends OutputStream {
        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, bytes.length);
            int end = offset + length;
            for (int next = offset; next < end; ) {
                lock.lock();
                try {
                    awaitRoom();
                    while (next < end && hasRoom()) {
                        int size = Math.min(
                                end - next, Math.min(credit - CircuitFrame.OVERHEAD, CircuitFrame.MAX_PAYLOAD));
                        CircuitFrame frame = new CircuitFrame(
                                Kind.DATA, id, carrier.buffers().take(size));
                        System.arraycopy(bytes, next, frame.payload(), 0, size);
                        credit -= frame.cost();
                        next += size;
                        enqueue(frame);
                    }
                } catch (InterruptedException e) {
                    throw interrupted();
                } finally {
                    lock.unlock();
                }
                carrier.flush();
            }
        }

        private boolean hasRoom() {
            return credit > CircuitFrame.OVERHEAD && outboxBytes < MAX_OUTBOX_BYTES;
        }

        private void awaitRoom() throws IOException, InterruptedException {
            while (!closed && !hasEnded() && !hasRoom()) writable.await();
            if (closed) throw new SocketException("the stream is closed");
            if (cutBecause != null) throw new SocketException(cutBecause);
            if (peerClosed) throw new SocketException("the other side has closed the stream");
        }

        @Override
        public void close() {
            CircuitStream.this.close();
        }
    }
}
