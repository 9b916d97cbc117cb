package potluck.dashboard;

import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.RecentJobs.Look;
import potluck.core.JobId;
import potluck.dashboard.PoolView.Access;
import potluck.dashboard.PoolView.Job;
import potluck.protocol.local.JobSummary;

/** Remembers the jobs it has been shown. Each keeps its letter and colour from its first start, also while it waits again. */
final class JobHistory {
    static final Duration MEMORY = Duration.ofHours(1);
    static final int MAX_FINISHED = 200;

    // The page has a letter for each mark, and half as many colours.
    private static final int MARKS = 26;
    private static final int COLOURS = 13;

    private final Map<JobId, Job> known = new LinkedHashMap<>();
    private int nextMark;

    /** Gives all that are remembered, the oldest first. */
    List<Job> update(Look look, long now) {
        long horizon = now - MEMORY.toMillis();
        Set<JobId> listed = look.jobs().stream().map(JobSummary::id).collect(Collectors.toSet());
        known.replaceAll((id, job) -> {
            if (!job.isUnfinished() || listed.contains(id)) return job.with(access(look, id));
            return look.silent().contains(job.submitter()) ? job.unanswered(now) : job.vanished();
        });
        for (JobSummary summary : look.jobs()) {
            if (Objects.requireNonNullElse(summary.ended(), now) < horizon) continue;
            known.put(summary.id(), sighting(summary, access(look, summary.id()), now));
        }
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

    private static @Nullable Access access(Look look, JobId job) {
        if (look.own().contains(job)) return Access.OWN;
        return look.shown().contains(job) ? Access.SHOWN : null;
    }

    private Job sighting(JobSummary summary, @Nullable Access access, long now) {
        Job before = known.get(summary.id());
        Integer mark = before == null ? null : before.mark();
        if (mark == null && summary.started() != null) mark = freeMark();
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
                summary.attempt(),
                access,
                mark,
                summary.submitted(),
                summary.started(),
                Objects.requireNonNullElse(summary.ended(), now),
                summary.exitCode(),
                false);
    }

    /** Takes turns through the marks, passing over the letters, and then the colours, of the unfinished jobs. */
    private int freeMark() {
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
