package potluck.agent.job.steps;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import potluck.agent.job.output.Caller;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.plan.JobRequest;
import potluck.agent.process.Supervisors;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.process.ProcessSpec;

/** This node's scripts that run now. Each has a directory, by which its steps find it. */
public final class OpenScripts {
    private final Scheduler scheduler;
    private final Supervisors supervisors;
    private final Path socket;
    private final Map<String, ScriptRun> open = new ConcurrentHashMap<>();

    public OpenScripts(Scheduler scheduler, Supervisors supervisors, Path socket) {
        this.scheduler = scheduler;
        this.supervisors = supervisors;
        this.socket = socket;
    }

    /** The script that a process with these variables is part of, unless that has ended. */
    public Optional<ScriptRun> around(Map<String, String> environment) {
        return Optional.ofNullable(open.get(environment.getOrDefault(AllocationVariables.DIRECTORY, "")));
    }

    /**
     * Starts the script of {@code request}, or has {@code caller} start its command. The result completes when that
     * and its steps have ended. {@code work} has the limit of the script itself.
     */
    public CompletableFuture<Outcome> run(
            HeldSlots slots,
            JobRequest request,
            Work work,
            Caller caller,
            JobOutput output,
            List<ProcessSpec.Variable> variables)
            throws IOException {
        // No later agent may give another script the name that a process left over from this one still has.
        Path parent = supervisors.newDirectory();
        Path directory = parent.resolve(request.id().value());
        String key = RawPaths.text(directory);
        Runnable close = () -> {
            open.remove(key);
            Quietly.deleteTree(parent);
        };
        try {
            Path bin = Files.createDirectories(directory.resolve(AllocationVariables.BIN));
            for (String name : AllocationVariables.STAND_INS)
                Files.createSymbolicLink(bin.resolve(name), supervisors.program());
            Files.createSymbolicLink(directory.resolve("socket"), socket);
            ScriptRun script = new ScriptRun(scheduler, slots, request, output, variables);
            open.put(key, script);
            return script.start(work, caller, ScriptVariables.of(request, slots.hosts(), directory))
                    .whenComplete((outcome, error) -> close.run());
        } catch (IOException | RuntimeException e) {
            close.run();
            throw e;
        }
    }
}
