package potluck.coordinator;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import potluck.coordinator.plan.Gate;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.software.SoftwareFinder;
import potluck.coordinator.workspace.Workspaces;
import potluck.core.JobId;
import potluck.core.RawText;
import potluck.mpi.SystemRoot;
import potluck.platform.Digests;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.protocol.local.Invocation;
import potluck.protocol.spec.JobSpec;

/** Turns a specification into the request of a job or of a step. */
public final class JobRequests {
    private static final int LOWEST_NUMBER = 10_000_000;

    private final Workspaces workspaces;
    private final JobRecords records;
    private final Function<JobSpec, SystemRoot> systems;

    public JobRequests(Workspaces workspaces, JobRecords records, Function<JobSpec, SystemRoot> systems) {
        this.systems = systems;
        this.workspaces = workspaces;
        this.records = records;
    }

    /** Why other machines cannot be given the directory of {@code invocation}. */
    public Optional<String> whyNotLive(Invocation invocation) {
        return workspaces.whyNotLive(invocation.directory(), SoftwareFinder.homeOf(invocation.environment()));
    }

    /** Scripts compute with their job's id, so theirs is a number. A batch script is copied into the job's directory. */
    JobRequest ofJob(JobSpec spec) throws IOException {
        boolean holds = spec.task().startsSteps();
        JobId id;
        do {
            id = new JobId(
                    holds
                            ? Integer.toString(ThreadLocalRandom.current().nextInt(LOWEST_NUMBER, 10 * LOWEST_NUMBER))
                            : Digests.randomHex(4));
        } while (Files.exists(records.directory(id)));
        return ofJob(spec, id);
    }

    JobRequest ofJob(JobSpec spec, JobId id) throws IOException {
        JobSpec.Task task = spec.task();
        JobSpec.Script script = task.script();
        Path root = spec.origin().directory();
        Gate gate = new Gate(spec.start(), records::wallMillis);
        if (script == null)
            return new JobRequest(
                    id,
                    spec,
                    task.startsSteps() ? JobRequest.Role.SLOTS : JobRequest.Role.PROGRAMS,
                    task.command(),
                    null,
                    root,
                    systems,
                    gate);
        Path file = script.inPlace() != null
                ? script.inPlace()
                : save(task.command().get(0), script.text(), id);
        List<String> command = Stream.of(
                        script.interpreter().stream(),
                        Stream.of(RawPaths.text(file)),
                        task.command().stream().skip(1))
                .flatMap(words -> words)
                .toList();
        return new JobRequest(
                id,
                spec,
                script.runsOnWorkers() ? JobRequest.Role.SCRIPT_ANYWHERE : JobRequest.Role.SLOTS,
                command,
                file,
                root,
                systems,
                gate);
    }

    private Path save(String name, String text, JobId id) throws IOException {
        Home.makePrivate(records.directory(id));
        Path copy = RawPaths.resolve(records.directory(id).resolve("script"), name.replaceFirst("(?s).*/", ""));
        StateFile.replace(copy, RawText.encode(text), false);
        return copy;
    }

    /** Blocks while it reads the program. */
    public Submission ofStep(JobRequest allocation, JobSpec step) {
        Path directory = step.origin().directory();
        boolean inside = allocation.spec().files().isLive() && directory.startsWith(allocation.root());
        Path root = inside && step.files().isLive() ? allocation.root() : directory;
        if (step.files().isLive())
            workspaces.checkLive(root, SoftwareFinder.homeOf(step.origin().environment()));
        return Submission.of(allocation.ofStep(step, root));
    }
}
