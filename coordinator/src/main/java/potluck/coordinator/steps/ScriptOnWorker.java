package potluck.coordinator.steps;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import potluck.coordinator.image.ConfinedRoot;
import potluck.coordinator.plan.Host;
import potluck.coordinator.plan.JobPermissions;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.plan.Submission;
import potluck.coordinator.software.JobSoftware;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.dialect.JobCall;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.Lazy;
import potluck.platform.RawPaths;
import potluck.protocol.local.Invocation;
import potluck.protocol.spec.JobSpec;

/**
 * A script that runs in a sandbox: on the first node of its job, or on a deputy. That node chooses the words of the script's steps, so a step gets
 * only what the job has: it works beneath the job's directory, has the job's software, and its launcher runs in the sandbox.
 */
public final class ScriptOnWorker {
    private final JobRequest job;
    private final NodeInfo node;
    private final Supplier<ConfinedRoot> system;

    ScriptOnWorker(JobRequest job, NodeInfo node, Supplier<ConfinedRoot> system) {
        this.job = job;
        this.node = node;
        this.system = Lazy.of(system);
    }

    /** Whether that job's script is to run on a worker, if it can. */
    static boolean isWanted(JobSpec spec, List<Host> hosts) {
        JobSpec.Script script = spec.task().script();
        return script != null
                && script.followsJob()
                && spec.sandboxing() == null
                && !hosts.get(0).local();
    }

    /** Why it cannot. */
    static Optional<String> obstacle(JobSpec spec, NodeInfo self, List<Host> hosts) {
        return Stream.concat(Stream.of(self), hosts.stream().map(Host::runner))
                .flatMap(node -> JobSoftware.obstacle(spec, self, node)
                        .or(() -> Optional.of("it has no sandbox").filter(any -> !node.sandbox()))
                        .map(cause -> node.name() + " could not confine its steps: " + cause)
                        .stream())
                .findFirst();
    }

    NodeInfo node() {
        return node;
    }

    private static FailureException refusal(String what, String remedy) {
        return Failure.cannot(
                        "a script on another node cannot use " + what,
                        "that node has only the job's directory, software and slots",
                        remedy + "; or submit the script with `potluck batch`, which runs it on your machine")
                .exception();
    }

    /** With no terminal its step asks no question, which the worker could answer for the user. */
    public Invocation harmless(Invocation typed) {
        if (!Set.of(Invocation.Verb.RUN, Invocation.Verb.MPIEXEC, Invocation.Verb.SRUN)
                .contains(typed.verb()))
            throw refusal("`" + typed.verb().word() + "`", "run that before or after the job");
        // The agent would read that file itself.
        if (typed.verb() == Invocation.Verb.RUN
                && String.join("=", typed.arguments()).contains("--array=@"))
            throw refusal("--array", "submit the array itself");
        Map<String, String> environment = new LinkedHashMap<>(typed.environment());
        environment.put("HOME", RawPaths.text(SoftwareFinder.homeOf(job.origin().environment())));
        return typed.withoutTerminal(typed.arguments(), environment);
    }

    /** Blocks while it reads the program. */
    public Submission step(JobCall call) {
        JobSpec spec = call.spec();
        Path directory = spec.origin().directory();
        if (call.answer() != JobCall.Answer.STEP)
            throw refusal("an option that makes a job of its own", "leave that out");
        if (!directory.equals(RawPaths.real(directory)) || !JobPermissions.isWithin(directory, job.root()))
            throw refusal(
                    RawPaths.text(directory) + " for a step",
                    "start the step in " + job.root() + ", or in a directory there that is not hidden");
        if (call.build() != null
                || call.image() != null
                || !spec.launch().forwardedPorts().isEmpty()
                || !Objects.equals(spec.launch().trace(), job.spec().launch().trace()))
            throw refusal("--build, --image, --forward or --trace for a step", "give that to the whole job");
        if (Stream.concat(
                        spec.launch().variables().stream(),
                        spec.task().parts().stream().flatMap(part -> part.environment().stream()))
                .anyMatch(word -> word.startsWith("HOME=")))
            throw refusal("another HOME for a step", "set it in a script that the step runs");
        // What its job has been given holds for it too.
        JobSpec bounded = spec.with(
                        new JobSpec.Files(JobSpec.Sharing.LIVE, List.of(), List.of(), List.of(), false, false))
                .with(JobSpec.Sandboxing.of(null, job.root()));
        Submission submission = Submission.of(job.ofConfinedStep(bounded, system.get()));
        submission.software().limitTo(system.get().software());
        return submission;
    }
}
