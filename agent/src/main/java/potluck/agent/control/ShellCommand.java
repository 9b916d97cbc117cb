package potluck.agent.control;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine;
import potluck.coordinator.JobRequests;
import potluck.coordinator.image.Enclosed;
import potluck.coordinator.image.RootChoice;
import potluck.coordinator.image.Roots;
import potluck.coordinator.plan.JobEnvironment;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.node.process.NativeProgram;
import potluck.node.process.Sandbox;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.settings.Labels;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.AllocationVariables;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.RunOptions;
import potluck.protocol.local.ShellOptions;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.spec.Image;

/** Answers {@code potluck shell}: has the command start a shell in a sandbox, which has a socket of its own for the jobs that it starts. */
public final class ShellCommand {
    private static final List<String> STAND_INS = List.of("potluck", "mpirun", "mpiexec");

    private final Scheduler scheduler;
    private final Roots roots;
    private final RootChoice choice;
    private final JobRequests requests;
    private final RunCommand run;
    private final Listings listings;

    public ShellCommand(
            Scheduler scheduler,
            Roots roots,
            RootChoice choice,
            JobRequests requests,
            RunCommand run,
            Listings listings) {
        this.scheduler = scheduler;
        this.roots = roots;
        this.choice = choice;
        this.requests = requests;
        this.run = run;
        this.listings = listings;
    }

    CompletableFuture<Integer> serve(Invocation typed, Connection command) throws IOException {
        ShellOptions options = new ShellOptions();
        try {
            RunOptions.parser(options).parseArgs(typed.arguments().toArray(String[]::new));
        } catch (CommandLine.ParameterException e) {
            throw Failure.usage("wrong usage of `potluck shell`", Causes.of(e), "see `potluck shell --help`")
                    .exception();
        }
        if (options.help) {
            command.frames().write(LocalSocket.EXPLAIN_USAGE);
            return CompletableFuture.completedFuture(ExitStatus.USAGE);
        }
        requests.whyNotLive(typed).ifPresent(cause -> {
            throw Failure.cannot(
                            "cannot start a shell in " + typed.directory(),
                            "the jobs that it starts have all of its directory, so " + cause,
                            "work in a directory of its own: mkdir lab && cd lab")
                    .exception();
        });
        roots.requireSandbox("a shell");
        Image image = options.image == null
                ? choice.newestOffer()
                : choice.named(options.image, typed.directory(), typed.environment(), command::say);
        command.frames().write(LocalSocket.ONLY_ONCE);
        return CompletableFuture.completedFuture(
                run(Roots.Setting.of(image, typed.directory(), typed.environment()), options.command, typed, command));
    }

    private int run(Roots.Setting setting, List<String> words, Invocation typed, Connection command)
            throws IOException {
        try (Enclosed sandbox = roots.enclose(setting, List.of(), setting.directory(), command::say)) {
            Path bin = Files.createDirectory(sandbox.directory().resolve(AllocationVariables.BIN));
            for (String name : STAND_INS)
                Files.createSymbolicLink(bin.resolve(name), Path.of(Sandbox.NATIVE, NativeProgram.NAME));
            int status;
            try (LocalServer unused = new LocalServer(
                    scheduler, sandbox.directory().resolve("socket"), new ShellRequests(setting, run, listings))) {
                status = new ClientTerminal(command).runCommand(sandbox.wrap(process(setting, words, typed), true));
            }
            sandbox.finish();
            return status;
        }
    }

    private ProcessSpec process(Roots.Setting setting, List<String> words, Invocation typed) {
        Map<String, String> variables = new TreeMap<>(
                JobEnvironment.ofShell(setting.image(), AllocationVariables.without(typed.environment())));
        variables.merge("PATH", Sandbox.JOB_DIRECTORY + "/" + AllocationVariables.BIN, (path, bin) -> bin + ":" + path);
        boolean hasBash = roots.of(setting).isProgram(Path.of("/bin/bash"));
        variables.putAll(Map.of(
                AllocationVariables.DIRECTORY,
                Sandbox.JOB_DIRECTORY,
                "SHELL",
                hasBash ? "/bin/bash" : "/bin/sh",
                "HISTFILE",
                "",
                "PS1",
                "(" + Labels.from(setting.image().name().replaceFirst("(?s).*/(?=.)", "")) + ") "
                        + (hasBash ? "\\w" : "") + "$ "));
        // The user's own start-up files are not in the sandbox.
        List<String> shell = hasBash ? List.of("/bin/bash", "--norc") : List.of("/bin/sh");
        return ProcessSpec.of(words.isEmpty() ? shell : words)
                .variables(variables)
                .directory(RawPaths.text(setting.directory()))
                .build();
    }
}
