package potluck.coordinator;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import potluck.coordinator.output.Caller;
import potluck.coordinator.plan.Bundler;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.slots.JobChecker;
import potluck.coordinator.software.JobSoftware;
import potluck.coordinator.software.SoftwareFinder;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.core.TaskList;
import potluck.core.allocation.Outcome;
import potluck.core.workspace.Permission;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.lasting.LastingMap;
import potluck.platform.state.Home;
import potluck.platform.state.JobDirectories;
import potluck.protocol.local.JobSummary;
import potluck.protocol.spec.JobSpec;
import potluck.share.serving.JobRights;
import potluck.share.serving.SoftwareTrees;

/** What handing a job over needs of a node's own jobs: on its submitter before and after, and on its deputy in between. */
public final class HandOverDesk {
    private static final Set<String> NOT_FOR_SUBMITTER = Set.of(Home.RECORD, LateResults.ORIGIN, "journal");

    /** All that a job may read without a question, besides the system. {@code links} are on the way to its {@code software}. */
    public record Reach(List<Permission> permissions, SoftwareTrees software, List<String> links) {}

    /** A job that has passed the checks which need no other node. */
    public record Examined(JobSummary pending, Reach reach, List<String> remarks, List<String> withheld) {}

    private final Jobs jobs;
    private final JobRequests requests;
    private final JobChecker checker;
    private final JobRecords records;
    private final Workspaces workspaces;
    private final Bundler bundler;

    public HandOverDesk(
            Jobs jobs,
            JobRequests requests,
            JobChecker checker,
            JobRecords records,
            Workspaces workspaces,
            Bundler bundler) {
        this.jobs = jobs;
        this.requests = requests;
        this.checker = checker;
        this.records = records;
        this.workspaces = workspaces;
        this.bundler = bundler;
    }

    /** Blocks while it reads the program. Bad input fails as it would without a hand-over. */
    public Examined examine(JobSpec spec) throws IOException {
        checker.requireOpenPool();
        JobRequest request = requests.ofJob(spec);
        try {
            List<String> remarks = checker.preview(request);
            Submission submission =
                    submissionOf(request.role() == JobRequest.Role.SLOTS ? request.asScriptInSandbox() : request);
            JobRights rights = workspaces.newRights(
                    request.id(),
                    SoftwareFinder.homeOf(spec.origin().environment()),
                    spec.files().sealed(),
                    LastingMap.none());
            submission.permissions().get().permissions().forEach(rights.permissions()::add);
            JobSoftware software = bundler.softwareOf(submission, true, rights.permissions());
            software.granted().forEach(rights.permissions()::add);
            JobSummary pending = checker.statusOf(
                            request,
                            records.wallMillis(),
                            spec.start().taskList().map(TaskList::count).orElse(0))
                    .summary(false);
            return new Examined(
                    pending,
                    new Reach(
                            rights.permissions().all(),
                            software.trees(),
                            List.copyOf(software.links().keySet())),
                    remarks,
                    submission.environment().withheld());
        } finally {
            Quietly.deleteTree(records.directory(request.id()));
        }
    }

    /** The jobs before this one may yet make its program or its inputs. */
    private Submission submissionOf(JobRequest request) throws IOException {
        JobSpec spec = request.spec();
        try {
            return Submission.of(request);
        } catch (FailureException e) {
            if (!spec.start().waitsForJobs()) throw e;
            JobSpec.Files files = spec.files();
            List<String> inputs = files.inputs().stream()
                    .filter(word -> Files.exists(RawPaths.resolve(request.root(), word)))
                    .toList();
            JobSpec.Task task = spec.task();
            if (e.failure().status() == ExitStatus.NOT_FOUND && task.script() == null)
                task = new JobSpec.Task(
                        Stream.concat(Stream.of("/bin/sh"), task.command().stream())
                                .toList(),
                        List.of(),
                        false,
                        null,
                        null);
            JobSpec present = spec.with(task)
                    .with(new JobSpec.Files(
                            files.sharing(),
                            inputs,
                            files.writable(),
                            files.software(),
                            files.noSoftware(),
                            files.sealed()));
            return Submission.of(requests.ofJob(present, request.id()));
        }
    }

    /** This node's own, finished or not. */
    public List<JobSummary> all() {
        Map<JobId, JobSummary> all = new LinkedHashMap<>();
        Stream.concat(jobs.summaries().stream(), records.all().stream()).forEach(job -> all.put(job.id(), job));
        return List.copyOf(all.values());
    }

    public boolean hasUnfinished() {
        return jobs.hasUnfinished();
    }

    public Path directoryOf(JobId job) {
        return records.directory(job);
    }

    /** For a deputy. It takes each id once, and keeps the job's record for its submitter. */
    public synchronized void take(JobId id, JobSpec spec) throws IOException {
        if (all().stream().anyMatch(job -> job.id().equals(id))) return;
        Home.makePrivate(records.directory(id));
        JobDirectories.markAwaited(records.directory(id));
        jobs.submit(requests.ofJob(spec, id), Caller.nobody(), null);
    }

    public void failAll(Failure why) {
        jobs.summaries().forEach(job -> jobs.find(job.id()).ifPresent(own -> own.stop(Outcome.failed(why))));
    }

    /** Whether a file of that name in a deputy's record of a job belongs in its submitter's too. */
    public static boolean isPartOfRecord(String name) {
        return name.matches("\\w[\\w.-]{0,63}") && !NOT_FOR_SUBMITTER.contains(name);
    }

    /** Gives a job that another node has coordinated its record here. {@code notes} are for {@code why}. */
    public JobSummary adopt(JobSummary job, Outcome outcome, List<String> notes) throws IOException {
        Failure why = outcome.failure();
        Outcome own = why == null
                ? outcome
                : new Outcome(
                        outcome.state(),
                        outcome.status(),
                        new Failure(
                                why.problem(),
                                why.cause(),
                                why.remedy().replace(JobRecords.HAND_OVER_ADVICE, ""),
                                why.status()));
        long ended = Objects.requireNonNullElseGet(job.ended(), records::wallMillis);
        JobSummary last = job.ended(own, ended);
        Home.makePrivate(records.directory(job.id()));
        for (String note : notes) LateResults.addNote(records.directory(job.id()), note);
        records.finish(last, true);
        long slots = job.nodes().stream().mapToLong(JobSummary.Place::slots).sum();
        jobs.noteEnd(last, job.started() == null ? 0 : slots * (ended - job.started()) / 1000.0);
        return last;
    }
}
