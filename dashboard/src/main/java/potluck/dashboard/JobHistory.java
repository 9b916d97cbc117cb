package potluck.dashboard;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.dashboard.PoolView.Job;
import potluck.protocol.local.JobSummary;

/** Remembers the jobs it has been shown. Peers' clocks may be wrong, so their unfinished jobs are timed by when they were seen. */
final class JobHistory {
    static final Duration MEMORY = Duration.ofHours(1);
    static final int MAX_FINISHED = 200;
    private static final long WATCHING_MILLIS = 5000;

    // The page has a letter for each mark, and half as many colours.
    private static final int MARKS = 26;
    private static final int COLOURS = 13;

    private final Map<JobId, Job> known = new LinkedHashMap<>();
    private int nextMark;
    private @Nullable Long lastUpdate;

    /** Gives all that are remembered, the oldest first. {@code silent} and {@code self} are names of nodes. */
    List<Job> update(List<JobSummary> listed, Set<String> silent, String self, long now) {
        long horizon = now - MEMORY.toMillis();
        Map<JobId, JobSummary> current = new HashMap<>();
        listed.forEach(summary -> current.put(summary.id(), summary));
        known.replaceAll((id, job) -> {
            if (!job.isUnfinished() || current.containsKey(id)) return job;
            return silent.contains(job.submitter()) ? job.unanswered(now) : job.vanished();
        });
        for (JobSummary summary : listed) {
            if (Objects.requireNonNullElse(summary.ended(), now) < horizon) continue;
            known.put(
                    summary.id(),
                    sighting(summary, summary.hasEnded() || summary.submitter().equals(self), now));
        }
        lastUpdate = now;
        known.values().removeIf(job -> job.lastSeen() < horizon);
        known.values().stream()
                .filter(job -> !job.isUnfinished())
                .sorted(Comparator.comparingLong(Job::lastSeen).reversed())
                .skip(MAX_FINISHED)
                .toList()
                .forEach(job -> known.remove(job.id()));
        return known.values().stream()
                .sorted(Comparator.comparingLong(Job::submitted))
                .toList();
    }

    private Job sighting(JobSummary summary, boolean own, long now) {
        Job before = known.get(summary.id());
        // Each look moves a peer's times to our clock a little differently.
        if (before != null && before.exitCode() != null) return before;
        long submitted = before == null ? now : before.submitted();
        Long started = before == null || summary.state().equals("waiting") ? null : before.started();
        boolean changed = before == null || !before.state().equals(summary.state());
        boolean watching = lastUpdate != null && now - lastUpdate <= WATCHING_MILLIS;
        boolean seenLate = !own && ((before != null && before.seenLate()) || (changed && !watching));
        if (own) {
            submitted = summary.submitted();
            started = summary.started();
        } else if (started == null
                && (summary.state().equals("running") || summary.state().equals("idle"))) {
            started = now;
            seenLate = !watching;
        }
        return new Job(
                summary.id(),
                summary.state(),
                summary.n(),
                summary.submitter(),
                summary.command(),
                summary.name(),
                summary.tasks(),
                summary.nodes(),
                summary.reason(),
                started == null ? null : markFor(before),
                submitted,
                started,
                own ? Objects.requireNonNullElse(summary.ended(), now) : now,
                seenLate,
                summary.exitCode(),
                false);
    }

    /** Takes turns through the marks, passing over the letters, and then the colours, that are on the nodes now. */
    private Integer markFor(@Nullable Job before) {
        if (before != null && before.mark() != null) return before.mark();
        int[] uses = new int[MARKS];
        for (Job job : known.values()) if (job.isUnfinished() && job.mark() != null) uses[job.mark()]++;
        int mark = IntStream.range(nextMark, nextMark + MARKS)
                .mapToObj(turn -> turn % MARKS)
                .min(Comparator.<Integer>comparingInt(candidate -> uses[candidate])
                        .thenComparingInt(candidate -> uses[(candidate + COLOURS) % MARKS]))
                .orElseThrow();
        nextMark = mark + 1;
        return mark;
    }
}
