package potluck.coordinator.slots;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.plan.JobRequest;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Text;
import potluck.core.allocation.Outcome;
import potluck.mesh.membership.Roster;
import potluck.platform.settings.Labels;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.Recruit;
import potluck.protocol.local.RecruitOrder;
import potluck.protocol.local.Tenure;
import potluck.protocol.spec.JobSpec;
import potluck.recruit.Recruiter;

/** The batch jobs of one job that has {@code --condor} or {@code --slurm}. For any other job it does nothing. */
public final class JobRecruits {
    // A batch system that keeps evicting them must not be fed for ever.
    private static final int SPARE_SUBMISSIONS = 5;

    private final Recruiter recruiter;
    private final Roster roster;
    private final JobRequest job;
    private final JobOutput output;
    private final JobSpec spec;
    private final Eligibility eligibility;
    private final int ranksEach;
    private int submissions;
    private int enlisted;

    /** Fails if the batch system cannot be used from here. */
    JobRecruits(Recruiter recruiter, Roster roster, JobRequest job, Eligibility eligibility, JobOutput output) {
        this.recruiter = recruiter;
        this.roster = roster;
        this.output = output;
        this.job = job;
        this.spec = job.spec();
        this.eligibility = eligibility;
        ranksEach = spec.size().ranks() == null
                ? 1
                : Math.min(
                        Math.max(1, spec.size().ranksPerNode()),
                        spec.size().ranks().min());
        if (spec.recruits() == null) return;
        recruiter.check(order(1));
        spec.nodes().tags().stream()
                .filter(tag -> !Labels.isValid(tag))
                .findFirst()
                .ifPresent(tag -> {
                    throw Failure.usage("bad value for --tag", "'" + tag + "' " + Labels.RULE, "choose another")
                            .exception();
                });
        if (lacking(List.of()) > RecruitOrder.MAX_COUNT) {
            throw Failure.usage(
                            "cannot recruit " + lacking(List.of()) + " batch jobs",
                            "the most at a time is " + RecruitOrder.MAX_COUNT,
                            "lower -n, or ask for larger ones with --ranks-per-node")
                    .exception();
        }
    }

    private RecruitOrder order(int count) {
        JobSpec.Recruits recruits = Objects.requireNonNull(spec.recruits());
        return new RecruitOrder(
                recruits.system(),
                count,
                ranksEach * spec.size().slotsPerRank(),
                new Tenure(0, 0, true, 0),
                recruits.batchOptions(),
                recruits.nodeOptions(),
                AllocationVariables.withoutSlurm(job.origin().environment()));
    }

    private List<Recruit> own() {
        if (submissions == 0) return List.of();
        return recruiter.list(false).stream().filter(this::isOwn).toList();
    }

    private boolean isOwn(Recruit recruit) {
        return job.id().equals(recruit.job());
    }

    /** Its own count as what was asked for, so that one which cannot run the program is not replaced by its like. */
    private int lacking(List<Recruit> own) {
        long promised =
                own.stream().filter(each -> each.isComing() || each.hasJoined()).count() * ranksEach;
        long ranks = eligibility.ranksLacking(node -> !Recruiter.isBoundToAJob(node)) - promised;
        return (int) Math.max(0, (ranks + ranksEach - 1) / ranksEach);
    }

    private String words(int count) {
        return Text.count(count, "batch job") + " of " + Text.count(order(count).slots(), "slot") + " from "
                + order(count).title();
    }

    /** For {@code --dry-run}, if the job cannot be placed before it has recruits. */
    Optional<String> plan() {
        int count = spec.recruits() != null ? lacking(List.of()) : 0;
        return count == 0 ? Optional.empty() : Optional.of("recruits: " + words(count) + "\n");
    }

    /** Recruits what the pool lacks for the job. Fails if those recruited before will not do, and gives an outcome if they were dismissed. */
    Optional<Outcome> topUp() throws IOException {
        if (spec.recruits() == null) return Optional.empty();
        List<Recruit> own = own();
        int count = lacking(own);
        if (count == 0) {
            if (own.stream().noneMatch(Recruit::isComing) && eligibility.ranksLacking(node -> true) > 0) requireFit();
            return Optional.empty();
        }
        if (own.size() < enlisted || own.stream().anyMatch(Recruit::wasDismissed))
            return Optional.of(Outcome.cancelled("its recruits were dismissed"));
        Optional<Failure> stuck = Recruit.failureAmong(own);
        if (stuck.isPresent()) throw stuck.get().exception();
        if (submissions > spec.times().retries() + SPARE_SUBMISSIONS) {
            throw Failure.tryAgain(
                            "the recruits keep leaving before the job can start",
                            Recruit.tally(own),
                            "try again later, or ask for machines that are less in demand with --batch-option")
                    .exception();
        }
        if (recruiter.mustPack()) output.inform("packing potluck and Java for the recruits; this is done once");
        submissions++;
        List<Recruit> fresh =
                recruiter.enlist(order(count), job.id(), spec.nodes().tags());
        enlisted += count;
        output.inform("recruiting " + words(count) + ": " + fresh.get(0).batchId()
                + (count > 1 ? " to " + fresh.get(count - 1).batchId() : ""));
        return Optional.empty();
    }

    private void requireFit() {
        int asked = order(1).slots();
        String faults = roster.others().stream()
                .filter(node -> Recruiter.isBoundToAJob(node) && Recruiter.mayServe(node, job.id()))
                .flatMap(node -> node.slots() < asked
                        ? Stream.of(node.name() + " lends " + node.slots() + " of the " + Text.count(asked, "slot")
                                + " asked for" + (node.slots() == 0 ? ", since it can make no sandbox" : ""))
                        : eligibility.unfitness(node).stream())
                .collect(Collectors.joining("\n"));
        if (faults.isEmpty()) return;
        throw Failure.cannot("the recruits cannot run the job", faults, "change --batch-option or --node-option")
                .exception();
    }

    /** Why the job waits, if that is only for its recruits. */
    Optional<String> awaited() {
        List<Recruit> own = own();
        if (own.isEmpty()) return Optional.empty();
        boolean needsOthers = enlisted * ranksEach
                < Objects.requireNonNull(spec.size().ranks()).min();
        if (needsOthers && own.stream().noneMatch(Recruit::isComing)) return Optional.empty();
        return Optional.of("has " + Text.count(own.size(), "recruit") + ": " + Recruit.tally(own));
    }

    /** Removes the batch jobs. If the job lost a node, the batch system may first say why. False if there were none. */
    boolean dismiss(Outcome outcome) {
        if (submissions == 0) return false;
        try {
            if (outcome.status() == ExitStatus.TRY_AGAIN) explainLosses();
        } catch (FailureException e) {
            output.detail(e.failure().problem() + ": " + e.failure().cause());
        }
        try {
            recruiter.dismiss(this::isOwn);
        } catch (FailureException e) {
            output.say(e.failure().render());
        }
        return true;
    }

    private void explainLosses() {
        recruiter.list(true).stream()
                .filter(each ->
                        isOwn(each) && !each.isComing() && !each.reason().isEmpty())
                .forEach(each -> output.warn(
                        each.name() + " is " + (each.isStuck() ? each.state() : "gone") + ": " + each.reason()));
    }
}
