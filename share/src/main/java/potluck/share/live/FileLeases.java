package potluck.share.live;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The leases of one mount that are held or asked for. */
final class FileLeases {
    // Each may hold megabytes that were read ahead.
    private static final int MOST = 16;
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(100);

    private final FileClient client;
    private final Map<Long, FileLease> byHandle = new HashMap<>();
    private boolean isWatching;

    FileLeases(FileClient client) {
        this.client = client;
    }

    boolean hasRoom() {
        return byHandle.size() < MOST;
    }

    boolean has(long handle) {
        return byHandle.containsKey(handle);
    }

    void add(long handle, FileLease lease) {
        byHandle.put(handle, lease);
        if (!isWatching) endIdleOnes();
    }

    void remove(long handle) {
        byHandle.remove(handle);
    }

    /** Another process waits for the lease of that handle. */
    void recall(long handle) {
        Optional.ofNullable(byHandle.get(handle)).ifPresent(FileLease::yieldToOthers);
    }

    private void endIdleOnes() {
        isWatching = !byHandle.isEmpty();
        if (isWatching)
            client.after(BETWEEN_LOOKS, () -> {
                List.copyOf(byHandle.values()).forEach(FileLease::endIfIdle);
                endIdleOnes();
            });
    }
}
