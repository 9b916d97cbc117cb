package potluck.nfs;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Causes;

/** The system that is being configured: its files beneath {@code root}, and its commands. */
record TargetSystem(Path root, Runner runner) {
    /** Not {@code PATH}: under {@code su} it lacks the sbin directories, and root should not trust it. */
    private static final List<String> PROGRAM_DIRECTORIES =
            List.of("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin");

    private static final Duration COMMAND_TIMEOUT = Duration.ofMinutes(2);
    private static final int MAX_OUTPUT_BYTES = 8192;

    record Result(int status, String output) {}

    interface Runner {
        Result run(Path program, List<String> arguments) throws IOException;
    }

    static TargetSystem real() {
        return new TargetSystem(Path.of("/"), TargetSystem::execute);
    }

    Path file(Object absolutePath) {
        return root.resolve(absolutePath.toString().substring(1));
    }

    boolean has(String program) {
        return find(program) != null;
    }

    Result tryRun(String program, String... arguments) {
        Path found = find(program);
        if (found == null) return new Result(127, program + " is not installed");
        try {
            return runner.run(found, List.of(arguments));
        } catch (IOException e) {
            return new Result(126, Causes.of(e));
        }
    }

    void run(String remedy, String program, String... arguments) {
        Result result = tryRun(program, arguments);
        if (result.status() == 0) return;
        String output = result.output().strip();
        throw Failure.cannot(
                        "`" + program + " " + String.join(" ", arguments) + "` failed",
                        output.isEmpty() ? "it exited with status " + result.status() : output,
                        remedy)
                .exception();
    }

    /** The id of a process with that name, or null. */
    @Nullable
    String processNamed(String name) {
        String[] entries = file("/proc").toFile().list();
        for (String pid : entries == null ? new String[0] : entries) {
            if (pid.matches("[0-9]+") && read("/proc/" + pid + "/comm").strip().equals(name)) return pid;
        }
        return null;
    }

    /** The empty string for a file that cannot be read. */
    String read(String absolutePath) {
        try {
            return Files.readString(file(absolutePath), StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }

    private @Nullable Path find(String program) {
        return PROGRAM_DIRECTORIES.stream()
                .map(directory -> file(directory).resolve(program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElse(null);
    }

    static Result execute(Path program, List<String> arguments) throws IOException {
        // Not a pipe: a daemon that an init script starts may keep the script's output open for good.
        Path output = Files.createTempFile("potluck-share", ".log");
        try {
            Process process = new ProcessBuilder(Stream.concat(Stream.of(program.toString()), arguments.stream())
                            .toList())
                    .redirectInput(new File("/dev/null"))
                    .redirectErrorStream(true)
                    .redirectOutput(output.toFile())
                    .start();
            int status = awaitEnd(process);
            try (InputStream in = Files.newInputStream(output)) {
                return new Result(status, new String(in.readNBytes(MAX_OUTPUT_BYTES), StandardCharsets.UTF_8));
            }
        } finally {
            Files.delete(output);
        }
    }

    private static int awaitEnd(Process process) throws IOException {
        try {
            return process.onExit()
                    .orTimeout(COMMAND_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                    .join()
                    .exitValue();
        } catch (CompletionException e) {
            process.destroy();
            throw new IOException("it did not end in " + COMMAND_TIMEOUT.toSeconds() + " s", e);
        }
    }
}
