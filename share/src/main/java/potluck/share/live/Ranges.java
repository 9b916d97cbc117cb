package potluck.share.live;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A set of a file's bytes. A range is given by its first byte and its last. */
final class Ranges {
    private final NavigableMap<Long, Long> lastByFirst = new TreeMap<>();

    void add(long first, long last) {
        remove(first, last);
        lastByFirst.put(first, last);
    }

    void remove(long first, long last) {
        for (Map.Entry<Long, Long> range = lastByFirst.floorEntry(last);
                range != null && range.getValue() >= first;
                range = lastByFirst.floorEntry(last)) {
            if (range.getValue() > last) lastByFirst.put(last + 1, range.getValue());
            if (range.getKey() < first) lastByFirst.put(range.getKey(), first - 1);
            else lastByFirst.remove(range.getKey());
        }
    }

    boolean contains(long offset) {
        Map.Entry<Long, Long> range = lastByFirst.floorEntry(offset);
        return range != null && range.getValue() >= offset;
    }

    boolean isEmpty() {
        return lastByFirst.isEmpty();
    }

    void clear() {
        lastByFirst.clear();
    }
}
