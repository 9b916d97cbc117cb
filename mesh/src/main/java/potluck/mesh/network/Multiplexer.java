package potluck.mesh.network;

import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.core.reservation.Timing;
import potluck.mesh.identity.Credential;
import potluck.platform.time.Clock;
import potluck.protocol.peer.CircuitFrame;
import potluck.protocol.peer.CircuitFrame.Kind;

/**
 * One session of a circuit: its streams, and the order in which their frames go. It touches no socket. A {@link Wire}
 * takes frames from it and brings frames to it, and another wire can take over at any moment.
 */
final class Multiplexer implements CircuitStream.Carrier {
    private static final int MAX_STREAMS = 4096;
    private static final int MAX_URGENT_FRAMES = 8 * MAX_STREAMS;

    // A stream with less than this on its way is not sending bulk data, and need not wait for the window.
    private static final int LIGHT_STREAM_BYTES = 8 << 10;
    private static final int MAX_MESSAGE_BYTES_ON_THEIR_WAY = 64 << 10;

    // Any socket's buffer takes a frame on top of this.
    private static final int SURELY_BUFFERED_BYTES = 8 << 10;

    private static final long NEVER = Long.MAX_VALUE;

    /** Carries the frames for a while. */
    interface Wire {
        String remoteAddress();

        /** Calls {@link #fill} until nothing is left. Never blocks. */
        void flush();
    }

    /** Takes what the peer starts. It is called on the wire's reading thread, and must not block. */
    interface Receiver {
        void onMessage(Credential from, byte[] message);

        /** False if nobody will serve it. */
        boolean onStream(char purpose, PeerStream stream);

        /** The bytes by which streams may still raise their credit. */
        default Semaphore spareBytes() {
            return new Semaphore(0);
        }
    }

    private final Credential peer;
    private final MessageQueue messages;
    private final Receiver receiver;
    private final Clock clock;
    private final Lock lock = new ReentrantLock();
    private final Map<Integer, CircuitStream> streams = new HashMap<>();
    private final Deque<CircuitFrame> urgent = new ArrayDeque<>();

    // In the order of their turns.
    private final Set<CircuitStream> withOutput = new LinkedHashSet<>();
    private final SpareBuffers buffers = new SpareBuffers();
    private final Unacknowledged unacknowledged;
    private volatile @Nullable Wire wire;
    private volatile String remoteAddress = "";
    private @Nullable String endedBecause;
    private int lastOpened;
    private long received;
    private long ackOwedSince = NEVER;
    private boolean ackDue;
    private boolean goodbyeDue;
    private long heardAt;
    private long usedAt;

    Multiplexer(Credential peer, MessageQueue messages, Receiver receiver, Clock clock) {
        this.peer = peer;
        this.messages = messages;
        this.receiver = receiver;
        this.clock = clock;
        unacknowledged = new Unacknowledged(clock, buffers);
    }

    private <T> T locked(Supplier<T> query) {
        lock.lock();
        try {
            return query.get();
        } finally {
            lock.unlock();
        }
    }

    private void change(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public Credential peer() {
        return peer;
    }

    @Override
    public String remoteAddress() {
        return remoteAddress;
    }

    @Override
    public SpareBuffers buffers() {
        return buffers;
    }

    @Override
    public ReceiveWindow newWindow(int bytes) {
        return new ReceiveWindow(bytes, receiver.spareBytes(), clock);
    }

    @Override
    public void hasOutput(CircuitStream stream) {
        withOutput.add(stream);
    }

    @Override
    public void sendUrgently(CircuitFrame frame) {
        urgent.add(frame);
    }

    @Override
    public void flush() {
        Wire current = wire;
        if (current != null) current.flush();
    }

    /** From now on {@code next} carries the frames, beginning with the first that the peer lacks. */
    void attach(Wire next, long peerHasReceived) throws ProtocolException {
        lock.lock();
        try {
            unacknowledged.rewind(peerHasReceived);
            wire = next;
            remoteAddress = next.remoteAddress();
            heardAt = clock.millis();
            usedAt = heardAt;
        } finally {
            lock.unlock();
        }
    }

    /** Takes nothing more from the wire, and gives the number of frames that have come. */
    long detach() {
        return locked(() -> {
            wire = null;
            buffers.clear();
            return received;
        });
    }

    /** Cuts all streams. */
    void end(String reason) {
        change(() -> {
            wire = null;
            endedBecause = reason;
            streams.values().forEach(stream -> stream.cut(reason));
            streams.clear();
            withOutput.clear();
        });
    }

    PeerStream open(Purpose purpose) throws IOException {
        CircuitStream stream;
        lock.lock();
        try {
            if (endedBecause != null) throw new SocketException(endedBecause);
            if (streams.size() >= MAX_STREAMS) throw new SocketException("too many streams to it are open");
            lastOpened = lastOpened % Integer.MAX_VALUE + 1;
            stream = new CircuitStream(lastOpened, purpose.credit, this, lock);
            streams.put(stream.id, stream);
            stream.enqueue(CircuitFrame.open(stream.id, purpose.code, purpose.credit));
        } finally {
            lock.unlock();
        }
        flush();
        return stream;
    }

    /** The goodbye follows all that is waiting. */
    void sayGoodbye() {
        change(() -> goodbyeDue = true);
        flush();
    }

    /** Sends the acknowledgement that no other frame has taken along, and a ping if the peer has been quiet that long. */
    void tick(long pingAfterMillis) {
        boolean due = locked(() -> {
            // An idle circuit keeps none, and a busy one soon has new ones.
            buffers.clear();
            ackDue |= ackOwedSince <= clock.millis() - Timing.ACK_WAIT_MILLIS;
            if (unacknowledged.isEmpty() && urgent.isEmpty() && clock.millis() - heardAt >= pingAfterMillis)
                urgent.add(CircuitFrame.empty(Kind.PING, 0));
            return ackDue || !urgent.isEmpty();
        });
        if (due) flush();
    }

    boolean hasStreams() {
        return locked(() -> !streams.isEmpty());
    }

    /** Whether anything would be lost if the session ended now. */
    boolean isInUse() {
        return locked(() -> !streams.isEmpty() || !unacknowledged.isEmpty());
    }

    /** For how long the peer has owed an acknowledgement, and has sent nothing at all. */
    long silentMillis() {
        return locked(() -> Math.max(0, clock.millis() - Math.max(heardAt, unacknowledged.oldestSentAt())));
    }

    long heardAt() {
        return locked(() -> heardAt);
    }

    /** For how long there has been neither a stream nor a message. */
    long idleMillis() {
        return locked(() -> streams.isEmpty() ? clock.millis() - usedAt : 0);
    }

    boolean writeMayBlock() {
        return locked(() -> unacknowledged.bytes() > SURELY_BUFFERED_BYTES);
    }

    /** Puts the next frames into {@code buffer}, which must have room for two of the largest. */
    void fill(Wire from, ByteBuffer buffer) {
        lock.lock();
        try {
            if (from != wire) return;
            while (buffer.position() < SURELY_BUFFERED_BYTES) {
                CircuitFrame frame = next();
                if (frame == null) break;
                boolean timed = unacknowledged.add(frame);
                boolean manyMessages =
                        frame.stream() == 0 && unacknowledged.bytesOf(0) >= MAX_MESSAGE_BYTES_ON_THEIR_WAY / 2;
                write(frame, timed || manyMessages, buffer);
            }
            if (ackDue) write(CircuitFrame.empty(Kind.ACK, 0), false, buffer);
        } finally {
            lock.unlock();
        }
    }

    private void write(CircuitFrame frame, boolean ackNow, ByteBuffer buffer) {
        new CircuitFrame.Stamped(frame, received, ackNow).writeTo(buffer);
        ackOwedSince = NEVER;
        ackDue = false;
        noteUse(frame);
    }

    private void noteUse(CircuitFrame frame) {
        if (frame.kind() == Kind.MESSAGE || frame.kind() == Kind.CLOSE) usedAt = clock.millis();
    }

    private @Nullable CircuitFrame next() {
        CircuitFrame again = unacknowledged.nextToResend();
        if (again != null) return again;
        if (unacknowledged.isFull()) return null;
        if (!urgent.isEmpty()) return urgent.removeFirst();
        byte[] message = unacknowledged.bytesOf(0) < MAX_MESSAGE_BYTES_ON_THEIR_WAY ? messages.poll() : null;
        if (message != null) return new CircuitFrame(Kind.MESSAGE, 0, message);
        for (CircuitStream stream : withOutput) {
            if (unacknowledged.bytesOf(stream.id) + stream.nextCost() <= LIGHT_STREAM_BYTES) return takeFrom(stream);
        }
        if (!withOutput.isEmpty())
            return unacknowledged.isWindowOpen()
                    ? takeFrom(withOutput.iterator().next())
                    : null;
        if (!goodbyeDue || !messages.isEmpty()) return null;
        goodbyeDue = false;
        return CircuitFrame.empty(Kind.GOODBYE, 0);
    }

    private CircuitFrame takeFrom(CircuitStream stream) {
        CircuitFrame frame = stream.takeNext();
        withOutput.remove(stream);
        if (stream.hasOutput()) withOutput.add(stream);
        if (frame.kind() == Kind.CLOSE) streams.remove(stream.id);
        return frame;
    }

    /** Takes in a frame. False if {@code from} has been replaced: the frame is ignored, and will come again. */
    boolean receive(Wire from, CircuitFrame.Stamped stamped) throws ProtocolException {
        CircuitFrame frame = stamped.frame();
        boolean maySend;
        CircuitStream fed;
        lock.lock();
        try {
            if (from != wire) return false;
            heardAt = clock.millis();
            int onTheirWay = unacknowledged.bytes();
            unacknowledged.acknowledge(stamped.acknowledged());
            if (frame.kind() != Kind.ACK) {
                received++;
                ackOwedSince = Math.min(ackOwedSince, heardAt);
                ackDue |= stamped.ackNow();
                noteUse(frame);
                apply(frame);
            }
            fed = frame.kind() == Kind.DATA ? streams.get(-frame.stream()) : null;
            boolean madeRoom = unacknowledged.bytes() < onTheirWay;
            maySend = ackDue || !urgent.isEmpty() || (madeRoom && (!withOutput.isEmpty() || !messages.isEmpty()));
        } finally {
            lock.unlock();
        }
        if (frame.kind() == Kind.MESSAGE) receiver.onMessage(peer, frame.payload());
        if (fed != null) fed.deliver();
        if (maySend) flush();
        return true;
    }

    private void apply(CircuitFrame frame) throws ProtocolException {
        if (frame.kind() == Kind.OPEN) {
            accept(frame);
            return;
        }
        CircuitStream stream = streams.get(-frame.stream());
        if (stream == null) return;
        switch (frame.kind()) {
            case DATA -> stream.onData(frame);
            case CREDIT -> stream.onCredit(frame.credit());
            case CLOSE -> {
                forget(stream);
                stream.onClose();
            }
            case REJECT -> {
                forget(stream);
                stream.cut("its agent does not take the stream");
            }
            default -> throw new ProtocolException(frame.kind() + " names a stream");
        }
    }

    private void forget(CircuitStream stream) {
        streams.remove(stream.id);
        withOutput.remove(stream);
    }

    private void accept(CircuitFrame open) throws ProtocolException {
        int id = -open.stream();
        if (open.stream() <= 0 || streams.containsKey(id)) throw new ProtocolException("it opens stream " + -id);
        if (urgent.size() >= MAX_URGENT_FRAMES) throw new ProtocolException("it opens streams and reads no answers");
        CircuitStream stream = new CircuitStream(id, open.credit(), this, lock);
        if (streams.size() < MAX_STREAMS && receiver.onStream(open.purpose(), stream)) streams.put(id, stream);
        else urgent.add(CircuitFrame.empty(Kind.REJECT, id));
    }
}
