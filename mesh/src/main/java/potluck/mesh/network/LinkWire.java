package potluck.mesh.network;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import potluck.platform.time.Scheduler;
import potluck.protocol.peer.CircuitFrame;

/**
 * Moves a session's frames over one link. It keeps no thread for writing. Whoever has something to send writes it
 * while the socket surely has room, which saves a small frame the wait for another thread. Otherwise one is borrowed.
 */
final class LinkWire implements Multiplexer.Wire {
    private static final int BATCH = 4;

    final Link link;

    private final boolean plain;
    private final Multiplexer session;
    private final Scheduler scheduler;
    private final ByteBuffer buffer = ByteBuffer.allocate(2 * CircuitFrame.MAX_BYTES);

    // Whoever raises this from 0 is the writer, until it has served all the requests that came meanwhile.
    private final AtomicInteger requests = new AtomicInteger();

    LinkWire(Link link, boolean plain, Multiplexer session, Scheduler scheduler) {
        this.plain = plain;
        this.link = link;
        this.session = session;
        this.scheduler = scheduler;
    }

    @Override
    public String remoteAddress() {
        return plain ? link.remoteAddress() : "";
    }

    @Override
    public void flush() {
        if (requests.getAndIncrement() == 0) write(false);
    }

    private void write(boolean mayBlock) {
        try {
            while (mayBlock || !session.writeMayBlock()) {
                int served = requests.get();
                boolean wrote = mayBlock ? writeBatch() : writeNext();
                if (!wrote && requests.compareAndSet(served, 0)) return;
            }
            scheduler.run(() -> write(true));
        } catch (IOException e) {
            // The reader then fails too, and the circuit hears of it there.
            link.close();
        }
    }

    private boolean writeNext() throws IOException {
        session.fill(this, buffer.clear());
        if (buffer.position() > 0) link.out().write(buffer.array(), 0, buffer.position());
        return buffer.position() > 0;
    }

    private boolean writeBatch() throws IOException {
        link.beginBatch();
        int count = 0;
        while (count < BATCH && writeNext()) count++;
        link.sendBatch();
        return count > 0;
    }

    /** Reads until the peer says goodbye, which gives true, or until another wire has taken over. */
    boolean read() throws IOException {
        InputStream in = link.in();
        while (true) {
            CircuitFrame.Stamped stamped = CircuitFrame.Stamped.read(in, session.buffers()::take);
            if (!session.receive(this, stamped)) return false;
            if (stamped.frame().kind() == CircuitFrame.Kind.GOODBYE) return true;
        }
    }
}
