package potluck.agent.job;

import potluck.agent.job.output.Caller;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.output.Timeline;
import potluck.agent.job.plan.Bundler;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.plan.Submission;
import potluck.agent.job.software.SoftwareFinder;
import potluck.agent.job.workspace.Workspaces;
import potluck.agent.jobnet.NetworkChooser;
import potluck.agent.recruit.Recruiter;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.Roster;
import potluck.protocol.local.RunOptions;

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

    /** Blocks while it reads the program. */
    CheckedJob check(JobRequest request, Caller caller, JobOutput output, long submitted) {
        Timeline timeline = new Timeline();
        RunOptions options = request.options();
        Submission submission = Submission.of(request);
        Eligibility eligibility = new Eligibility(
                roster,
                policy,
                networks,
                request.id(),
                options,
                submission.inspection(),
                submission.software().isWanted());
        eligibility.checkPolicy();
        JobRecruits recruits = new JobRecruits(recruiter, roster, request, eligibility, output);
        if (options.isLive())
            workspaces.checkLive(
                    request.invocation().directory(),
                    SoftwareFinder.homeOf(request.invocation().environment()));
        else if (!options.inputs.isEmpty()) workspaces.check(submission.files().workItems());
        timeline.mark("inspect");
        return new CheckedJob(
                submission,
                eligibility,
                recruits,
                new JobStatus(request, roster.self().name(), submitted),
                caller,
                output,
                timeline);
    }

    String dryRun(CheckedJob job) {
        job.eligibility().unknownNames().forEach(job.output()::inform);
        job.eligibility().skipped().forEach(reason -> job.output().inform("left out: " + reason));
        try {
            return job.recruits()
                    .plan()
                    .orElseGet(() -> new DryRun(roster, networks, bundler, job.submission())
                            .report(job.eligibility().demand(), job.output()::warn));
        } finally {
            job.output().flush();
        }
    }
}
