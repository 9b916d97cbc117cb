package potluck.coordinator.output;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import potluck.platform.time.Clock;

/** How long each phase of a job took, for {@code --verbose}. */
public final class Timeline {
    private final Map<String, Long> nanos = new LinkedHashMap<>();
    private final Clock clock;
    private long since;

    public Timeline(Clock clock) {
        this.clock = clock;
        since = clock.nanos();
    }

    /** The time since the last mark belongs to {@code phase}. */
    public synchronized void mark(String phase) {
        long now = clock.nanos();
        nanos.merge(phase, now - since, Long::sum);
        since = now;
    }

    @Override
    public synchronized String toString() {
        return nanos.entrySet().stream()
                .map(phase -> phase.getKey() + " " + TimeUnit.NANOSECONDS.toMillis(phase.getValue()) + " ms")
                .collect(Collectors.joining(", "));
    }
}
