package potluck.mesh.network;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The messages that wait to go to one peer. They belong to no session yet, so they may go in a later one. */
final class MessageQueue {
    private static final int MAX_MESSAGES = 1024;

    private final Deque<byte[]> messages = new ArrayDeque<>();

    /** When the queue is full, its oldest message is dropped. */
    synchronized void add(byte[] message) {
        if (messages.size() >= MAX_MESSAGES) messages.removeFirst();
        messages.add(message);
    }

    synchronized byte @Nullable [] poll() {
        return messages.poll();
    }

    synchronized boolean isEmpty() {
        return messages.isEmpty();
    }

    synchronized void clear() {
        messages.clear();
    }
}
