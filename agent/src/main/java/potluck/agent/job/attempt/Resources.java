package potluck.agent.job.attempt;

import java.io.Closeable;
import java.util.ArrayDeque;
import java.util.Deque;
import potluck.platform.Quietly;

/** What an attempt must close. Work in the background may add to it after the attempt has been given up. */
final class Resources {
    private final Deque<Closeable> open = new ArrayDeque<>();
    private boolean closed;

    synchronized <T extends Closeable> T add(T resource) {
        if (closed) Quietly.close(resource);
        else open.push(resource);
        return resource;
    }

    synchronized void close() {
        closed = true;
        open.forEach(Quietly::close);
        open.clear();
    }
}
