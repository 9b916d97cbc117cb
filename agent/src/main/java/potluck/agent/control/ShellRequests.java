package potluck.agent.control;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import potluck.coordinator.image.Roots;
import potluck.coordinator.plan.JobPermissions;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.dialect.JobCall;
import potluck.mpi.McaParameters;
import potluck.platform.RawPaths;
import potluck.protocol.Frame;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.spec.JobSpec;

/** Answers the commands in one {@code potluck shell}. Its software is not the user's, so a job that it starts gets no more than the shell has. */
final class ShellRequests implements LocalServer.Handler {
    private final Roots.Setting shell;
    private final RunCommand run;
    private final Listings listings;

    ShellRequests(Roots.Setting shell, RunCommand run, Listings listings) {
        this.shell = shell;
        this.run = run;
        this.listings = listings;
    }

    private static FailureException refusal(String what, String remedy) {
        return Failure.usage(
                        what + " does not work inside `potluck shell`",
                        "its jobs get only its software and its directory",
                        remedy)
                .exception();
    }

    private static FailureException refusal(String what) {
        return refusal(what, "leave the shell with `exit`, or use another terminal");
    }

    @Override
    public CompletableFuture<Integer> handle(Frame frame, Connection command) throws IOException {
        if (frame.kind() != LocalSocket.RUN) throw refusal("this command");
        Invocation typed = command.invocation(frame);
        if (typed.verb().onlyShows()) {
            listings.print(Listings.read(typed).orElseThrow(() -> refusal(typed.asTyped())), command.frames());
            return CompletableFuture.completedFuture(0);
        }
        if (typed.verb() != Invocation.Verb.RUN && typed.verb() != Invocation.Verb.MPIEXEC)
            throw refusal("`potluck " + typed.verb().word() + "`");
        // The agent would read that file itself.
        if (String.join("=", typed.arguments()).contains("--array=@")) throw refusal("--array @FILE");
        return run.serveShell(harmless(typed), command, this::bounded);
    }

    /** With no terminal its job asks no question, which the shell could answer for the user. */
    private Invocation harmless(Invocation typed) {
        Map<String, String> environment = new LinkedHashMap<>(AllocationVariables.without(typed.environment()));
        environment.put("HOME", RawPaths.text(shell.home()));
        environment.remove(McaParameters.FILES);
        if (typed.terminal()) environment.putIfAbsent("PYTHONUNBUFFERED", "1");
        List<String> words = typed.verb() == Invocation.Verb.RUN
                ? Stream.concat(Stream.of("--live"), typed.arguments().stream()).toList()
                : typed.arguments();
        return typed.withoutTerminal(words, environment);
    }

    private JobSpec bounded(JobCall call) {
        JobSpec spec = call.spec();
        JobSpec.Files files = spec.files();
        Path directory = spec.origin().directory();
        if (!directory.equals(RawPaths.real(directory)) || !JobPermissions.isWithin(directory, shell.directory()))
            throw refusal(
                    "a job in " + directory,
                    "start it in " + shell.directory() + ", or in a directory there that is not hidden");
        if (call.build() != null) throw refusal("--build", "run that command in the shell first");
        if (spec.streams().output() != null || spec.streams().error() != null)
            throw refusal("--output or --error", "use the shell's > and 2>");
        if (spec.launch().trace() != null) throw refusal("--trace");
        if (spec.streams().input() != null) throw refusal("a file as stdin", "use the shell's <");
        if (!files.isLive()
                || files.noSoftware()
                || Stream.of(files.inputs(), files.writable(), files.software()).anyMatch(paths -> !paths.isEmpty()))
            throw refusal("an option about files", "leave it out, since the job has all of this directory");
        if (call.image() != null
                || spec.recruits() != null
                || spec.start().detach()
                || Stream.concat(
                                spec.launch().variables().stream(),
                                spec.task().parts().stream().flatMap(part -> part.environment().stream()))
                        .anyMatch(word -> word.matches("(?s)(HOME|" + McaParameters.FILES + ")=.*")))
            throw refusal("--image, --detach, --condor, --slurm or another HOME");
        return spec.with(JobSpec.Sandboxing.of(shell.image(), shell.directory()));
    }
}
