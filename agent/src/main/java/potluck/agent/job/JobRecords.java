package potluck.agent.job;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.platform.Quietly;
import potluck.platform.host.DiskUse;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.StateFile;
import potluck.platform.time.Background;
import potluck.protocol.local.JobSummary;
import potluck.share.Share;

/** The records and logs of this node's jobs. The oldest go when there are too many or they are too large. */
final class JobRecords {
    private static final Logger LOG = LoggerFactory.getLogger(JobRecords.class);
    private static final int MAX_RECORDS = 500;
    private static final long MAX_BYTES = 1L << 30;

    // These may hold the only copy of a file that a job replaced, however large it is.
    private static final int ALWAYS_KEPT = 20;

    private static final String RECORD = "record.json";

    private record Kept(JobSummary summary, long bytes) {}

    private final Path root;
    private final Share share;
    private final Map<JobId, Kept> finished = new LinkedHashMap<>();

    JobRecords(Path root, Share share) {
        this.root = root;
        this.share = share;
        List<JobSummary> found = new ArrayList<>();
        for (Path directory : SystemFiles.list(root)) {
            Optional<JobSummary> summary = StateFile.readIfSound(directory.resolve(RECORD), JobSummary.class);
            if (summary.isPresent()) found.add(summary.get());
            else LOG.warn("cannot read the record in {}; it is left as it is", directory);
        }
        found.sort(Comparator.comparingLong(JobSummary::submitted));
        for (JobSummary summary : found) {
            if (summary.hasEnded()) keep(summary);
            else
                finish(Job.ended(
                        summary,
                        Outcome.failed(Failure.tryAgain(
                                "the job ended with its agent",
                                "the agent on " + summary.submitter() + " crashed, or the machine went off",
                                "run the job again"))));
        }
    }

    Path directory(JobId job) {
        return root.resolve(job.value());
    }

    /** A full disk costs the record, never the job. */
    void save(JobSummary summary) {
        try {
            StateFile.writeLazily(directory(summary.id()).resolve(RECORD), summary);
        } catch (IOException e) {
            LOG.warn("cannot save the record of job {}: {}", summary.id(), e.toString());
        }
    }

    void finish(JobSummary summary) {
        save(summary);
        keep(summary);
    }

    private synchronized void keep(JobSummary summary) {
        finished.put(summary.id(), new Kept(summary, DiskUse.of(directory(summary.id()))));
        while (finished.size() > MAX_RECORDS
                || (finished.size() > ALWAYS_KEPT
                        && finished.values().stream().mapToLong(Kept::bytes).sum() > MAX_BYTES)) {
            JobSummary oldest = finished.values().iterator().next().summary();
            finished.remove(oldest.id());
            Background.run(() -> {
                if (oldest.hostfile() != null) share.forget(Path.of(oldest.hostfile()));
                Quietly.deleteTree(directory(oldest.id()));
            });
        }
    }

    synchronized List<JobSummary> all() {
        return finished.values().stream().map(Kept::summary).toList();
    }

    long latestSubmission() {
        return all().stream().mapToLong(JobSummary::submitted).max().orElse(0);
    }
}
