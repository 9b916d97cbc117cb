package potluck.coordinator.array;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import potluck.core.array.TaskCounts;
import potluck.protocol.local.JobSummary;

/** What {@code potluck jobs} shows of an array. Any thread may call it. */
final class ArrayStatus {
    private final JobSummary plain;
    private final Map<String, JobSummary.Place> used = new LinkedHashMap<>();
    private TaskCounts counts;
    private @Nullable Long started;
    private @Nullable String network;
    private boolean hasEnded;

    /** {@code plain} is the array as it was submitted. */
    ArrayStatus(JobSummary plain, TaskCounts counts) {
        this.plain = plain;
        this.counts = counts;
    }

    synchronized void counted(TaskCounts now) {
        counts = now;
    }

    synchronized void placed(JobSummary lane) {
        if (started == null) started = lane.started();
    }

    /** That lane is about to run tasks. */
    synchronized void used(JobSummary lane) {
        network = lane.network();
        lane.nodes().forEach(place -> used.put(place.name(), place));
    }

    synchronized void ended() {
        hasEnded = true;
    }

    /** It has the places of those lanes or, once it has ended, all that it ever used. */
    synchronized JobSummary summary(List<JobSummary> lanes) {
        Map<String, JobSummary.Place> places = new LinkedHashMap<>(hasEnded ? used : Map.of());
        lanes.forEach(lane -> lane.nodes().forEach(place -> places.merge(place.name(), place, ArrayStatus::sum)));
        boolean waits = places.isEmpty();
        String reason = lanes.stream()
                .map(JobSummary::reason)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        return new JobSummary(
                plain.id(),
                waits ? "waiting" : "running",
                plain.n(),
                plain.submitter(),
                plain.user(),
                plain.command(),
                null,
                null,
                List.copyOf(places.values()),
                network,
                waits ? reason : null,
                null,
                plain.submitted(),
                started,
                null,
                plain.name(),
                0,
                counts);
    }

    private static JobSummary.Place sum(JobSummary.Place one, JobSummary.Place other) {
        return new JobSummary.Place(one.name(), one.slots() + other.slots(), one.files());
    }
}
