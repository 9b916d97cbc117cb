package potluck.dashboard;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.watch.OwnJobs;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.dashboard.PoolView.Job;
import potluck.platform.time.Scheduler;

/** Finds the deadlocks of the running jobs that this node may look into. A slow peer delays only the news of its own job. */
final class Deadlocks {
    private static final long FRESH_MILLIS = 2000;

    /** The latest question about a job that is shown to this node, and the answer to the one before. */
    private record Asked(
            long atMillis,
            CompletableFuture<Optional<Failure>> answer,
            @Nullable Failure before) {
        Optional<Failure> known() {
            return answer.getNow(Optional.ofNullable(before));
        }
    }

    private final Scheduler scheduler;
    private final OwnJobs own;
    private Map<JobId, Asked> asked = Map.of();

    Deadlocks(Scheduler scheduler, OwnJobs own) {
        this.scheduler = scheduler;
        this.own = own;
    }

    /** Never blocks. */
    synchronized Map<JobId, Failure> among(List<Job> jobs) {
        Map<JobId, Failure> found = new HashMap<>();
        Map<JobId, Asked> stillShown = new HashMap<>();
        for (Job job : jobs) {
            if (!job.state().equals("running") || job.access() == null) continue;
            Optional<Failure> deadlock = job.access() == PoolView.Access.OWN
                    ? own.deadlock(job.id())
                    : stillShown.computeIfAbsent(job.id(), this::freshQuestion).known();
            deadlock.ifPresent(words -> found.put(job.id(), words));
        }
        asked = stillShown;
        return found;
    }

    private Asked freshQuestion(JobId job) {
        Asked last = asked.get(job);
        long now = scheduler.millis();
        if (last != null && (!last.answer().isDone() || now - last.atMillis() < FRESH_MILLIS)) return last;
        return new Asked(
                now,
                scheduler.call(() -> own.deadlock(job)).exceptionally(error -> Optional.empty()),
                last == null ? null : last.known().orElse(null));
    }
}
