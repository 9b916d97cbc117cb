package potluck.share.content;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A thread-safe map that forgets the least recently used entry when it is full. */
public final class RecentMap<K, V> {
    private final Map<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);
    private final int capacity;

    public RecentMap(int capacity) {
        this.capacity = capacity;
    }

    public synchronized @Nullable V get(K key) {
        return entries.get(key);
    }

    public synchronized void put(K key, V value) {
        entries.put(key, value);
        if (entries.size() > capacity)
            entries.remove(entries.keySet().iterator().next());
    }
}
