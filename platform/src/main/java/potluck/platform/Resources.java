package potluck.platform;

import java.io.Closeable;
import java.util.ArrayDeque;
import java.util.Deque;

/** What must be closed together. Work in the background may add to it even after that. */
public final class Resources {
    private final Deque<Closeable> open = new ArrayDeque<>();
    private boolean closed;

    public synchronized <T extends Closeable> T add(T resource) {
        if (closed) Quietly.close(resource);
        else open.push(resource);
        return resource;
    }

    public synchronized void close() {
        closed = true;
        open.forEach(Quietly::close);
        open.clear();
    }

    public synchronized boolean isClosed() {
        return closed;
    }
}
