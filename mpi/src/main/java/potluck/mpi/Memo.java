package potluck.mpi;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.commons.collections4.map.LRUMap;

/** Remembers what was learned from a file, until that file changes. */
final class Memo<T> {
    private static final int MAX_ENTRIES = 512;

    private final Map<List<Object>, T> known = Collections.synchronizedMap(new LRUMap<>(MAX_ENTRIES, 1));

    /** {@code context} is whatever else the answer depends on. */
    T get(SystemRoot system, Path file, Object context, Predicate<T> stillHolds, Supplier<T> learn) {
        List<Object> key = List.of(system.id(), file, system.stamp(file), context);

        T value = known.get(key);
        if (value != null && stillHolds.test(value)) return value;
        T learned = learn.get();
        known.put(key, learned);
        return learned;
    }
}
