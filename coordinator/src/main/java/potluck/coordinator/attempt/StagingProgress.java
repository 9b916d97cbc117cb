package potluck.coordinator.attempt;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import potluck.coordinator.output.JobOutput;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.platform.time.Clock;
import potluck.protocol.job.JobProtocol;

/** How far the workers are with fetching a job's files, as a bar on a terminal. Elsewhere, only a slow transfer shows. */
final class StagingProgress {
    private static final int BAR_WIDTH = 24;
    private static final Duration FIRST_LINE_AFTER = Duration.ofSeconds(5);
    private static final Duration NEXT_LINE_AFTER = Duration.ofSeconds(15);

    private final Clock clock;
    private final JobOutput output;
    private final int workers;
    private final Map<NodeId, Double> fractions = new HashMap<>();
    private final Map<NodeId, JobProtocol.Ready> ready = new HashMap<>();
    private long nextLineAt;

    StagingProgress(Clock clock, JobOutput output, int workers) {
        this.clock = clock;
        this.nextLineAt = clock.millis() + FIRST_LINE_AFTER.toMillis();
        this.output = output;
        this.workers = workers;
    }

    synchronized void fetching(NodeId worker, JobProtocol.Fetching report) {
        if (ready.containsKey(worker)) return;
        fractions.put(worker, Math.max(0, Math.min(1, report.bytes() / (double) Math.max(1, report.totalBytes()))));
        double done =
                fractions.values().stream().mapToDouble(Double::doubleValue).sum() / workers;
        int filled = (int) Math.round(done * BAR_WIDTH);
        String sending = "sending " + Text.size(report.totalBytes()) + " to " + Text.count(workers, "node");
        String percent = Math.round(done * 100) + "%";
        output.liveProgress(sending + " [" + "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled) + "] " + percent);
        if (clock.millis() < nextLineAt) return;
        nextLineAt = clock.millis() + NEXT_LINE_AFTER.toMillis();
        output.plainProgress(sending + ": " + percent);
    }

    synchronized void ready(NodeId worker, JobProtocol.Ready report) {
        ready.put(worker, report);
        fractions.put(worker, 1.0);
    }

    synchronized String filesOn(NodeId worker) {
        JobProtocol.Ready report = ready.get(worker);
        return report != null && report.served() ? "live" : report != null && report.mounted() ? "nfs" : "staged";
    }

    synchronized void finish() {
        output.clearProgress();
        long fetched = ready.values().stream()
                .mapToLong(JobProtocol.Ready::fetchedBytes)
                .sum();
        if (workers > 0) output.detail("files: " + Text.size(fetched) + " sent to " + Text.count(workers, "worker"));
    }
}
