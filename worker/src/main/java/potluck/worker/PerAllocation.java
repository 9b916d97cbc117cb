package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import potluck.core.reservation.Attempt;
import potluck.node.reservation.SlotGrants;

/** Keeps one thing for each allocation, until its slots are gone and nothing runs on it. Any thread may call it. */
final class PerAllocation<T> {
    interface Maker<T> {
        T make() throws IOException;
    }

    /** Closing it ends one use. */
    record Use<T>(T value, Runnable release) implements Closeable {
        @Override
        public void close() {
            release.run();
        }
    }

    private static final class Held<T> {
        final T value;
        // Its slots count as one.
        int users = 1;

        Held(T value) {
            this.value = value;
        }
    }

    private final Consumer<T> end;
    private final Map<Attempt, Held<T>> held = new HashMap<>();

    PerAllocation(Consumer<T> end) {
        this.end = end;
    }

    Use<T> use(SlotGrants.Grant grant, Maker<T> maker) throws IOException {
        Held<T> found;
        boolean isNew;
        synchronized (this) {
            Held<T> known = held.get(grant.attempt());
            isNew = known == null;
            found = known != null ? known : new Held<>(maker.make());
            held.put(grant.attempt(), found);
            found.users++;
        }
        Runnable release = () -> release(grant.attempt(), found);
        if (isNew && !grant.onEnd(release)) release.run();
        return new Use<>(found.value, release);
    }

    private synchronized void release(Attempt allocation, Held<T> used) {
        if (--used.users > 0) return;
        held.remove(allocation);
        end.accept(used.value);
    }
}
