package potluck.agent.job.attempt;

import java.util.HashMap;
import java.util.Map;
import potluck.agent.job.output.JobOutput;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.protocol.job.JobProtocol;

/** How far the workers are with fetching a job's files, as a bar on a terminal. */
final class StagingProgress {
    private static final int BAR_WIDTH = 24;

    private final JobOutput output;
    private final int workers;
    private final Map<NodeId, Double> fractions = new HashMap<>();
    private final Map<NodeId, JobProtocol.Ready> ready = new HashMap<>();

    StagingProgress(JobOutput output, int workers) {
        this.output = output;
        this.workers = workers;
    }

    synchronized void fetching(NodeId worker, JobProtocol.Fetching report) {
        if (ready.containsKey(worker)) return;
        fractions.put(worker, Math.max(0, Math.min(1, report.bytes() / (double) Math.max(1, report.totalBytes()))));
        double done =
                fractions.values().stream().mapToDouble(Double::doubleValue).sum() / workers;
        int filled = (int) Math.round(done * BAR_WIDTH);
        output.liveProgress("sending " + Text.size(report.totalBytes()) + " to " + Text.count(workers, "node") + " ["
                + "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled) + "] " + Math.round(done * 100) + "%");
    }

    synchronized void ready(NodeId worker, JobProtocol.Ready report) {
        ready.put(worker, report);
        fractions.put(worker, 1.0);
    }

    synchronized boolean isMountedOn(NodeId worker) {
        return ready.containsKey(worker) && ready.get(worker).mounted();
    }

    synchronized void finish() {
        output.clearProgress();
        long fetched = ready.values().stream()
                .mapToLong(JobProtocol.Ready::fetchedBytes)
                .sum();
        if (workers > 0) output.detail("files: " + Text.size(fetched) + " sent to " + Text.count(workers, "worker"));
    }
}
