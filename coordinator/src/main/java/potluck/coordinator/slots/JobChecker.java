package potluck.coordinator.slots;

import java.util.List;
import potluck.coordinator.kept.KeptAllocation;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.output.Timeline;
import potluck.coordinator.plan.Bundler;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.ProgramNeeds;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.software.SoftwareFinder;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.node.jobnet.NetworkChooser;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.spec.JobSpec;
import potluck.recruit.Recruiter;

/** Looks at a job before it is accepted: refuses bad input, and answers {@code --dry-run}. */
public final class JobChecker {
    private final Roster roster;
    private final PolicyStore policy;
    private final NetworkChooser networks;
    private final Workspaces workspaces;
    private final Bundler bundler;
    private final Recruiter recruiter;

    public JobChecker(
            Roster roster,
            PolicyStore policy,
            NetworkChooser networks,
            Workspaces workspaces,
            Bundler bundler,
            Recruiter recruiter) {
        this.roster = roster;
        this.policy = policy;
        this.networks = networks;
        this.workspaces = workspaces;
        this.bundler = bundler;
        this.recruiter = recruiter;
    }

    /** Jobs that were taken before the pool was closed go on. */
    public void requireOpenPool() {
        // A deputy's jobs have passed this on their submitter.
        if (policy.current().closed()
                && !roster.self().isDeputy()
                && !policy.current().isStaff(roster.self().id()))
            throw Failure.tryAgain(
                            "the pool takes no jobs now",
                            "its owner or staff has closed it",
                            "try again when they have opened it; `potluck status` shows that")
                    .exception();
    }

    public JobStatus statusOf(JobRequest request, long submitted, int tasks) {
        return new JobStatus(request, roster.self().name(), submitted).ofArray(tasks);
    }

    /** For a job that must wait for others, which may yet make its program or its inputs. Gives what is amiss with those now. */
    public List<String> preview(JobRequest request) {
        checkLive(request);
        Submission submission;
        try {
            submission = Submission.of(request);
        } catch (FailureException e) {
            return List.of("unless the jobs before it mend this, the job will fail: "
                    + e.failure().problem() + " (" + e.failure().cause() + ")");
        }
        Eligibility eligibility = eligibilityOf(submission);
        eligibility.checkPolicy();
        return eligibility.remarks(request);
    }

    /** Whether the nodes that can run that job's image are enough for it. */
    public boolean hasRoomFor(JobSpec spec) {
        return new Eligibility(
                        roster,
                        policy,
                        networks,
                        new JobId("00000000"),
                        spec,
                        new ProgramNeeds(null, null, false, false, true, 0),
                        () -> false)
                .hasRoom();
    }

    private Eligibility eligibilityOf(Submission submission) {
        return eligibilityOf(
                submission.request(), submission.needs(roster.self().machine().arch()));
    }

    private Eligibility eligibilityOf(JobRequest request, ProgramNeeds needs) {
        return new Eligibility(roster, policy, networks, request.id(), request.spec(), needs, request.gate()::isClosed);
    }

    /** For a job whose ranks have outlived an earlier agent. Its files are not looked at unless it must start again. */
    public CheckedJob resume(
            JobRequest request, KeptAllocation running, JobOutput output, Timeline timeline, long submitted) {
        Eligibility eligibility = eligibilityOf(request, running.needs());
        return new CheckedJob(
                new JobSource(request),
                running.work(),
                eligibility,
                new JobRecruits(recruiter, roster, request, eligibility, output),
                roster.self().name(),
                submitted,
                Caller.nobody(),
                output,
                timeline);
    }

    private void checkLive(JobRequest request) {
        if (request.spec().files().isLive())
            workspaces.checkLive(
                    request.root(), SoftwareFinder.homeOf(request.origin().environment()));
    }

    /** Blocks while it reads the program. */
    public CheckedJob check(JobRequest request, Caller caller, JobOutput output, Timeline timeline, long submitted) {
        JobSpec spec = request.spec();
        Submission submission = Submission.of(request);
        Eligibility eligibility = eligibilityOf(submission);
        eligibility.checkPolicy();
        JobRecruits recruits = new JobRecruits(recruiter, roster, request, eligibility, output);
        checkLive(request);
        if ((spec.files().isCopies() || spec.files().isSharedDirectory())
                && !spec.files().inputs().isEmpty())
            workspaces.check(submission.files().workItems());
        timeline.mark("inspect");
        return new CheckedJob(
                new JobSource(submission),
                submission.work(),
                eligibility,
                recruits,
                roster.self().name(),
                submitted,
                caller,
                output,
                timeline);
    }

    public String dryRun(CheckedJob job) {
        job.eligibility().unknownNames().forEach(job.output()::inform);
        job.eligibility().skipped().forEach(reason -> job.output().inform("left out: " + reason));
        try {
            return job.recruits()
                    .plan()
                    .orElseGet(() -> new DryRun(
                                    roster,
                                    networks,
                                    bundler,
                                    job.submission(),
                                    () -> job.source().rights(workspaces, LastingMap::none))
                            .report(job.eligibility(), job.output()::warn));
        } finally {
            job.output().flush();
        }
    }
}
