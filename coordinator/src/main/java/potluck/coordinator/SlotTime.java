package potluck.coordinator;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import potluck.core.JobId;
import potluck.protocol.local.JobSummary;

/** Adds up for how long one job has held how many slots, over its attempts and an array's lanes. */
final class SlotTime {
    private record Held(int slots, long sinceMillis) {}

    private final Map<JobId, Held> held = new HashMap<>();
    private long slotMillis;

    synchronized void reserved(JobId allocation, int slots, long nowMillis) {
        released(allocation, nowMillis);
        held.put(allocation, new Held(slots, nowMillis));
    }

    synchronized void released(JobId allocation, long nowMillis) {
        Held was = held.remove(allocation);
        if (was != null) slotMillis += was.slots() * Math.max(0, nowMillis - was.sinceMillis());
    }

    /** What an earlier agent has counted is lost, so a job that has outlived one counts from its start. */
    synchronized double seconds(JobSummary ended) {
        long end = Objects.requireNonNull(ended.ended());
        Map.copyOf(held).keySet().forEach(allocation -> released(allocation, end));
        long slots = ended.tasks() != null
                ? 0
                : ended.nodes().stream().mapToLong(JobSummary.Place::slots).sum();
        return Math.max(slotMillis, slots * (end - Objects.requireNonNullElse(ended.started(), end))) / 1000.0;
    }
}
