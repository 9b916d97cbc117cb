package potluck.coordinator;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.coordinator.kept.KeptRecords;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.allocation.Outcome;
import potluck.dialect.JobTerms;
import potluck.platform.Quietly;
import potluck.platform.host.DiskUse;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;
import potluck.platform.state.JobDirectories;
import potluck.platform.state.StateFile;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.JobSummary;

/** The records and logs of this node's jobs. The oldest go when there are too many or they are too large, unless they have the only copy of something. */
public final class JobRecords {
    private static final Logger LOG = LoggerFactory.getLogger(JobRecords.class);
    private static final int MAX_RECORDS = 500;
    private static final long MAX_BYTES = 1L << 30;

    private static final int ALWAYS_KEPT = 20;
    static final String HAND_OVER_ADVICE =
            "\nif this machine was asleep or away, add --hand-to NODE, with a node that stays on";
    private static final String TERMS = "terms.json";

    private record Kept(JobSummary summary, long bytes) {}

    private final Path root;
    private final Scheduler scheduler;
    private final Workspaces workspaces;
    private final Map<JobId, Kept> finished = new LinkedHashMap<>();
    // These do not count towards the limits. The first are never pruned, and the second once they have expired.
    private final List<JobSummary> withResults = new ArrayList<>();
    private final Deque<JobSummary> withOnlyCopy = new ArrayDeque<>();
    private final List<Unfinished> unfinished = new ArrayList<>();

    public JobRecords(Scheduler scheduler, Path root, Workspaces workspaces) {
        this.root = root;
        this.scheduler = scheduler;
        this.workspaces = workspaces;
        List<JobSummary> found = new ArrayList<>();
        for (Path directory : SystemFiles.list(root)) {
            JobSummary summary = StateFile.readIfSound(directory.resolve(Home.RECORD), JobSummary.class)
                    .orElse(null);
            JobPast past = new JobPast(new JobJournal(directory).read());
            if (summary != null && summary.hasEnded()) found.add(summary);
            else if (summary != null) unfinished.add(new Unfinished(summary.id(), summary.submitted(), summary, past));
            else if (past.lastingSince().isPresent())
                unfinished.add(new Unfinished(
                        new JobId(String.valueOf(directory.getFileName())),
                        past.lastingSince().getAsLong(),
                        null,
                        past));
            else LOG.warn("cannot read the record in {}; it is left as it is", directory);
        }
        found.sort(Comparator.comparingLong(JobSummary::submitted));
        found.forEach(this::keep);
        unfinished.sort(Comparator.comparingLong(Unfinished::submitted));
    }

    /** A job of the agent before this one. A power cut may have spoilt its {@code summary}. */
    record Unfinished(JobId id, long submitted, @Nullable JobSummary summary, JobPast past) {}

    /** The oldest first. */
    synchronized List<Unfinished> takeUnfinished() {
        List<Unfinished> all = List.copyOf(unfinished);
        unfinished.clear();
        return all;
    }

    static Failure advisingHandOver(Failure failure) {
        return new Failure(failure.problem(), failure.cause(), failure.remedy() + HAND_OVER_ADVICE, failure.status());
    }

    void finishAsLost(Unfinished job, @Nullable Failure why) {
        JobSummary summary = Objects.requireNonNullElseGet(
                job.summary(),
                () -> new JobSummary(
                        job.id(),
                        "waiting",
                        0,
                        "this machine",
                        "",
                        "",
                        null,
                        null,
                        List.of(),
                        null,
                        null,
                        null,
                        job.submitted(),
                        null,
                        null,
                        null,
                        0,
                        null));
        Failure failure = why != null ? why : journal(job.id()).explainLoss(summary, replaced(job.id()));
        if (why == null && job.past().lastingSince().isPresent()) failure = advisingHandOver(failure);
        LateResults.keepRecord(directory(job.id()));
        finish(summary.ended(Outcome.failed(failure), scheduler.wallMillis()), true);
    }

    Path directory(JobId job) {
        return root.resolve(job.value());
    }

    JobJournal journal(JobId job) {
        return new JobJournal(directory(job));
    }

    /** Where the older files go that the job's results replace. */
    Path replaced(JobId job) {
        return directory(job).resolve(JobDirectories.REPLACED);
    }

    void forgetHostfile(JobSummary summary) {
        String hostfile = summary.hostfile();
        if (hostfile != null) scheduler.run(() -> workspaces.forget(Path.of(hostfile)));
    }

    void inBackground(Scheduler.Task task) {
        scheduler.run(task);
    }

    /** A full disk costs the record, never the job. */
    void save(JobSummary summary) {
        save(summary, false);
    }

    private void save(JobSummary summary, boolean durable) {
        try {
            Path file = directory(summary.id()).resolve(Home.RECORD);
            if (durable) StateFile.write(file, summary);
            else StateFile.writeLazily(file, summary);
        } catch (IOException e) {
            LOG.warn("cannot save the record of job {}: {}", summary.id(), e.toString());
        }
    }

    void saveTerms(JobId job, JobTerms terms) {
        try {
            StateFile.writeLazily(directory(job).resolve(TERMS), terms);
        } catch (IOException e) {
            LOG.warn("cannot save the terms of job {}: {}", job, e.toString());
        }
    }

    /** Only a job that holds slots for a script or a command leaves them. */
    Optional<JobTerms> terms(JobId job) {
        return StateFile.readIfSound(directory(job).resolve(TERMS), JobTerms.class);
    }

    /** With {@code durable}, not even a power cut has the job run again. */
    void finish(JobSummary summary, boolean durable) {
        save(summary, durable);
        journal(summary.id()).delete();
        Quietly.deleteTree(directory(summary.id()).resolve(KeptRecords.DIRECTORY));
        Quietly.deleteTree(directory(summary.id()).resolve(JobDirectories.UNDO));
        keep(summary);
    }

    private synchronized void keep(JobSummary summary) {
        Path directory = directory(summary.id());
        if (JobDirectories.holdsResults(directory)) {
            withResults.add(summary);
        } else if (JobDirectories.mustLast(directory)) {
            withOnlyCopy.add(summary);
        } else {
            finished.put(summary.id(), new Kept(summary, DiskUse.of(directory)));
        }
        while (!withOnlyCopy.isEmpty()
                && JobDirectories.hasExpired(
                        Objects.requireNonNullElse(withOnlyCopy.peek().ended(), Long.MAX_VALUE)))
            delete(withOnlyCopy.remove());
        while (finished.size() > MAX_RECORDS
                || (finished.size() > ALWAYS_KEPT
                        && finished.values().stream().mapToLong(Kept::bytes).sum() > MAX_BYTES)) {
            JobSummary oldest = finished.values().iterator().next().summary();
            finished.remove(oldest.id());
            delete(oldest);
        }
    }

    private void delete(JobSummary job) {
        forgetHostfile(job);
        scheduler.run(() -> Quietly.deleteTree(directory(job.id())));
    }

    synchronized List<JobSummary> all() {
        return Stream.of(
                        withResults.stream(),
                        withOnlyCopy.stream(),
                        finished.values().stream().map(Kept::summary))
                .flatMap(jobs -> jobs)
                .sorted(Comparator.comparingLong(JobSummary::submitted))
                .toList();
    }

    synchronized long latestSubmission() {
        return Stream.concat(
                        all().stream().map(JobSummary::submitted),
                        unfinished.stream().map(Unfinished::submitted))
                .max(Long::compare)
                .orElse(0L);
    }

    long wallMillis() {
        return scheduler.wallMillis();
    }
}
