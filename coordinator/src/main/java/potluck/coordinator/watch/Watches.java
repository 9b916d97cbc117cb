package potluck.coordinator.watch;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.collections4.map.LRUMap;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.JobSource;
import potluck.coordinator.plan.StepPlan;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.ranks.RankState.Depth;
import potluck.node.process.NodeStep;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Profile;
import potluck.protocol.local.RankTimeline;
import potluck.protocol.local.StepView;

/** The running steps of this node's own jobs, and what the ended ones have left. */
public final class Watches {
    private static final int MAX_STEPS_SHOWN = 64;
    private static final int REMEMBERED_JOBS = 2000;

    private final Scheduler scheduler;
    private final Function<NodeId, String> paths;
    private final Findings findings;
    private final EndedSteps ended;
    private final Set<StepWatch> open = new LinkedHashSet<>();
    private final Map<JobId, Integer> launches = new LRUMap<>(REMEMBERED_JOBS, 1);

    /** {@code paths} tells how this node reaches another. */
    public Watches(Scheduler scheduler, Path jobs, Function<NodeId, String> paths) {
        this.scheduler = scheduler;
        this.paths = paths;
        findings = new Findings(jobs);
        ended = new EndedSteps(scheduler, findings);
    }

    public synchronized StepWatch open(
            JobSource source, StepPlan plan, Function<Host, NodeStep> access, JobOutput output) {
        boolean counts = source.request().role() == JobRequest.Role.PROGRAMS;
        int number = launches.getOrDefault(source.request().id(), 0);
        if (counts) launches.put(source.request().id(), number + 1);
        int task = output.files().names().task();
        StepWatch watch = new StepWatch(
                scheduler,
                new StepFacts(number, task < 0 ? null : task, source, plan, paths),
                access,
                output,
                findings,
                ended,
                this::forget);
        open.add(watch);
        return watch;
    }

    private synchronized void forget(StepWatch watch) {
        open.remove(watch);
    }

    private synchronized List<StepWatch> stepsOf(JobId job) {
        return open.stream().filter(watch -> watch.facts().job().equals(job)).toList();
    }

    /** As {@link OwnJobs#pageIsOpen}. */
    public void pageIsOpen() {
        ended.pageIsOpen();
    }

    /** Those of its traced steps, the running ones last. Blocks. */
    public List<RankTimeline> timelines(JobId job) {
        return Stream.concat(
                        findings.timeline(job).stream(),
                        stepsOf(job).stream()
                                .flatMap(watch -> watch.timeline().stream())
                                .limit(1))
                .toList();
    }

    /** That of a step that is running. */
    public Optional<Failure> deadlockIn(JobId job) {
        return stepsOf(job).stream().flatMap(watch -> watch.deadlock().stream()).findFirst();
    }

    /** One that is deadlocked, or else the oldest that runs programs. */
    public Optional<StepWatch> toExplain(JobId job) {
        return toExplain(stepsOf(job));
    }

    private static Optional<StepWatch> toExplain(List<StepWatch> steps) {
        return steps.stream()
                .filter(watch -> !watch.facts().isScript())
                .min(Comparator.comparing(watch -> watch.deadlock().isEmpty()));
    }

    public Optional<Failure> lastDeadlockOf(JobId job) {
        return findings.deadlock(job);
    }

    /** Blocks. Only the hosts of one step are asked. */
    public JobView page(JobSummary job) {
        List<StepWatch> all = stepsOf(job.id());
        int scripts =
                (int) all.stream().filter(watch -> watch.facts().isScript()).count();
        Optional<StepView> running = toExplain(all).map(watch -> watch.view(Depth.TOTALS));
        return new JobView(
                job,
                running.or(() -> ended.lastOf(job.id())).orElse(null),
                all.size() - scripts,
                scripts > 0,
                ended.failedTasksOf(job.id()));
    }

    /** Blocks. A script is shown only while it has no step. */
    public List<StepView> view(JobId job, Depth depth) {
        List<StepWatch> all = stepsOf(job);
        List<StepWatch> programs =
                all.stream().filter(watch -> !watch.facts().isScript()).toList();
        return scheduler.map(
                (programs.isEmpty() ? all : programs)
                        .stream().limit(MAX_STEPS_SHOWN).toList(),
                watch -> watch.view(depth));
    }

    /** Those of the steps that ended with {@code --profile}, then those of the running ones so far. */
    public List<Profile> profiles(JobId job) {
        return Stream.concat(
                        findings.profiles(job).stream(),
                        view(job, Depth.TOTALS).stream().flatMap(step -> Stream.ofNullable(step.profile())))
                .toList();
    }

    /** Blocks. The command runs beside a rank of the newest step that has one there. */
    public int visit(JobId job, String node, NodeStep.Visitor visitor) throws IOException {
        List<StepWatch> steps = stepsOf(job);
        for (int i = steps.size() - 1; i >= 0; i--) {
            Optional<Host> host = steps.get(i).hostNamed(node);
            if (host.isPresent()) return steps.get(i).visit(host.get(), visitor);
        }
        String nodes = steps.stream()
                .flatMap(step -> step.facts().layout().hosts().stream())
                .flatMap(host -> host.parts().stream())
                .map(part -> part.node().name())
                .distinct()
                .collect(Collectors.joining(", "));
        throw Failure.cannot(
                        "job " + job + " has no rank running on " + node,
                        nodes.isEmpty() ? "it has started none yet, or is between two steps" : "it runs on " + nodes,
                        "see `potluck ranks " + job + "`")
                .exception();
    }
}
