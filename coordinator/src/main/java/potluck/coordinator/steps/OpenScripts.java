package potluck.coordinator.steps;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import potluck.coordinator.output.Caller;
import potluck.coordinator.output.JobOutput;
import potluck.coordinator.plan.JobRequest;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.allocation.Outcome;
import potluck.core.allocation.Work;
import potluck.core.reservation.Attempt;
import potluck.node.process.Supervisors;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.process.ProcessSpec;

/** This node's scripts that run now. Each has a directory, by which its steps find it. */
public final class OpenScripts {
    // How often a command looks whether the script that it waits for is still to come.
    private static final Duration GLANCE = Duration.ofSeconds(1);

    private final Scheduler scheduler;
    private final Supervisors supervisors;
    private final Path socket;
    private final Map<String, CompletableFuture<ScriptRun>> open = new ConcurrentHashMap<>();

    public OpenScripts(Scheduler scheduler, Supervisors supervisors, Path socket) {
        this.scheduler = scheduler;
        this.supervisors = supervisors;
        this.socket = socket;
    }

    /** The script that a process with these variables is part of, unless that has ended. It waits for one that is {@link #expect expected}. */
    public Optional<ScriptRun> around(Map<String, String> environment) {
        String key = environment.getOrDefault(AllocationVariables.DIRECTORY, "");
        for (CompletableFuture<ScriptRun> script = open.get(key); script != null; script = open.get(key)) {
            Optional<ScriptRun> found = Futures.within(GLANCE, script);
            if (found.isPresent() || Thread.currentThread().isInterrupted()) return found;
            if (Files.notExists(RawPaths.of(key))) open.remove(key, script);
        }
        return Optional.empty();
    }

    /** The script that {@code node} runs for that allocation. */
    public Optional<ScriptRun> on(NodeId node, Attempt allocation) {
        return open.values().stream()
                .filter(CompletableFuture::isDone)
                .map(CompletableFuture::join)
                .filter(script -> script.on(node, allocation).isPresent())
                .findFirst();
    }

    /** That allocation's script has outlived an earlier agent, and this one will attach to it once it has reached the workers. */
    public void expect(Attempt allocation, JobId job) {
        open.put(
                RawPaths.text(supervisors.scriptDirectory(allocation).resolve(job.value())), new CompletableFuture<>());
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
        boolean isPatient = slots.allocation().outlivesAgent();
        Path parent =
                isPatient ? supervisors.scriptDirectory(slots.allocation().attempt()) : supervisors.newDirectory();
        Path directory = parent.resolve(request.id().value());
        String key = RawPaths.text(directory);
        Runnable close = () -> {
            open.remove(key);
            Quietly.deleteTree(parent);
        };
        try {
            if (!slots.goesOn()) furnish(directory, isPatient);
            ScriptRun script = new ScriptRun(scheduler, slots, request, output, variables);
            CompletableFuture<ScriptRun> entry = open.computeIfAbsent(key, any -> new CompletableFuture<>());
            CompletableFuture<Outcome> outcome = script.start(
                    work, caller, slots.goesOn() ? List.of() : ScriptVariables.of(request, slots.hosts(), directory));
            entry.complete(script);
            return outcome.whenComplete((last, error) -> close.run());
        } catch (IOException | RuntimeException e) {
            close.run();
            throw e;
        }
    }

    private void furnish(Path directory, boolean isPatient) throws IOException {
        Home.makePrivate(directory);
        Path bin = Files.createDirectories(directory.resolve(AllocationVariables.BIN));
        for (String name : AllocationVariables.STAND_INS)
            Files.createSymbolicLink(bin.resolve(name), supervisors.program());
        Files.createSymbolicLink(directory.resolve("socket"), socket);
        if (isPatient) Files.createFile(directory.resolve(AllocationVariables.PATIENT));
    }
}
