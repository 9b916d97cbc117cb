package potluck.agent.job;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import potluck.agent.dialect.BatchScript;
import potluck.agent.dialect.JobCall;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.job.plan.Submission;
import potluck.agent.job.software.SoftwareFinder;
import potluck.agent.job.workspace.Workspaces;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.TaskList;
import potluck.platform.Causes;
import potluck.platform.Digests;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.RunOptions;

/** Turns what a user typed into the request of a job or of a step. */
public final class JobRequests {
    private static final int LOWEST_NUMBER = 10_000_000;

    private final Workspaces workspaces;
    private final JobRecords records;

    public JobRequests(Workspaces workspaces, JobRecords records) {
        this.workspaces = workspaces;
        this.records = records;
    }

    /** Why other machines cannot be given the directory of {@code invocation}. */
    public Optional<String> whyNotLive(Invocation invocation) {
        return workspaces.whyNotLive(invocation.directory(), SoftwareFinder.homeOf(invocation.environment()));
    }

    /** Scripts compute with their job's id, so theirs is a number. A batch script is copied into the job's directory. */
    JobRequest ofJob(JobCall call) throws IOException {
        boolean holds = holds(call);
        JobId id;
        do {
            id = new JobId(
                    holds
                            ? Integer.toString(ThreadLocalRandom.current().nextInt(LOWEST_NUMBER, 10 * LOWEST_NUMBER))
                            : Digests.randomHex(4));
        } while (Files.exists(records.directory(id)));
        return ofJob(call, id);
    }

    private static boolean holds(JobCall call) {
        return call.invocation().verb() == Invocation.Verb.ALLOC
                || call.invocation().verb() == Invocation.Verb.BATCH;
    }

    JobRequest ofJob(JobCall call, JobId id) throws IOException {
        Invocation invocation = call.invocation();
        RunOptions options = call.options();
        boolean holds = holds(call);
        BatchScript script = call.script();
        if (script == null)
            return new JobRequest(
                    id,
                    options,
                    invocation,
                    holds ? JobRequest.Role.SLOTS : JobRequest.Role.PROGRAMS,
                    options.command,
                    null,
                    invocation.directory(),
                    call.submitDirectory());
        Home.makePrivate(records.directory(id));
        Path copy = script.saveIn(Files.createDirectories(records.directory(id).resolve("script")));
        List<String> command = Stream.of(
                        script.interpreter().stream(),
                        Stream.of(RawPaths.text(copy)),
                        options.command.stream().skip(1))
                .flatMap(words -> words)
                .toList();
        return new JobRequest(
                id,
                options,
                invocation,
                call.runsOnWorkers() ? JobRequest.Role.SCRIPT_ANYWHERE : JobRequest.Role.SLOTS,
                command,
                copy,
                invocation.directory(),
                call.submitDirectory());
    }

    /** Blocks while it reads the program. */
    public Submission ofStep(JobRequest allocation, JobCall call) {
        Invocation invocation = call.invocation();
        boolean inside = allocation.options().isLive() && invocation.directory().startsWith(allocation.root());
        Path root = inside && call.options().isLive() ? allocation.root() : invocation.directory();
        if (call.options().isLive()) workspaces.checkLive(root, SoftwareFinder.homeOf(invocation.environment()));
        return Submission.of(new JobRequest(
                allocation.id(),
                call.options(),
                invocation,
                JobRequest.Role.PROGRAMS,
                call.options().command,
                null,
                root,
                invocation.directory()));
    }

    /** A list may be in a file, as one of many failed tasks is. */
    static Optional<TaskList> tasksOf(JobRequest request) {
        String text = request.options().start.array;
        if (text == null) return Optional.empty();
        try {
            return Optional.of(TaskList.parse(
                    text.startsWith("@")
                            ? Files.readString(RawPaths.resolve(request.submitDirectory(), text.substring(1)))
                            : text));
        } catch (IOException | IllegalArgumentException e) {
            throw Failure.usage(
                            "bad value for --array",
                            Causes.of(e),
                            "give a list such as 1-100, 0-90:10 or 1,4,9; split a larger sweep into several arrays")
                    .exception();
        }
    }
}
