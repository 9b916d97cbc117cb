package potluck.core.simulator;

import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** True time, which no node can read, and what is due to happen. */
final class Timeline {
    private record Entry(long atMillis, long order, Runnable action) implements Comparable<Entry> {
        @Override
        public int compareTo(Entry other) {
            return atMillis != other.atMillis
                    ? Long.compare(atMillis, other.atMillis)
                    : Long.compare(order, other.order);
        }
    }

    private final PriorityQueue<Entry> entries = new PriorityQueue<>();
    private long nowMillis;
    private long order;

    long nowMillis() {
        return nowMillis;
    }

    void after(long millis, Runnable action) {
        entries.add(new Entry(nowMillis + millis, order++, action));
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Returns false if the condition does not come true within that time. */
    boolean runUntil(BooleanSupplier condition, long millis) {
        long endMillis = nowMillis + millis;
        while (!condition.getAsBoolean()) {
            if (entries.isEmpty() || entries.peek().atMillis > endMillis) {
                nowMillis = endMillis;
                return false;
            }
            Entry next = entries.remove();
            nowMillis = next.atMillis;
            next.action.run();
        }
        return true;
    }
}
