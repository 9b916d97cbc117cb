package potluck.platform.host;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.exec.CommandLine;
import org.apache.commons.exec.DefaultExecutor;
import org.apache.commons.exec.ExecuteWatchdog;
import org.apache.commons.exec.PumpStreamHandler;
import potluck.core.ExitStatus;
import potluck.core.RawText;
import potluck.platform.Causes;
import potluck.platform.RawPaths;

/** Runs short helper programs, such as {@code ldd}, under a deadline and with no shell. */
public final class Commands {
    public static final String SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";

    public static final Duration DEADLINE = Duration.ofSeconds(60);

    /** {@code output} has stdout and stderr together, as {@link RawText}. */
    public record Result(int status, String output) {
        public boolean succeeded() {
            return status == 0;
        }
    }

    private Commands() {}

    public static Result run(String... words) {
        return run(List.of(words), Map.of());
    }

    /** The program sees only {@code variables}, over a plain locale and search path. */
    public static Result run(List<String> words, Map<String, String> variables) {
        return run(words, variables, Path.of("."));
    }

    public static Result run(List<String> words, Map<String, String> variables, Path directory) {
        return run(words, variables, directory, DEADLINE);
    }

    public static Result run(List<String> words, Map<String, String> variables, Path directory, Duration deadline) {
        return run(words, variables, directory, deadline, new byte[0]);
    }

    /** With {@code input} as its stdin. */
    public static Result feed(List<String> words, byte[] input, Duration deadline) {
        return run(words, Map.of(), Path.of("/"), deadline, input);
    }

    private static Result run(
            List<String> words, Map<String, String> variables, Path directory, Duration deadline, byte[] input) {
        CommandLine line = new CommandLine(words.get(0));
        words.subList(1, words.size()).forEach(word -> line.addArgument(word, false));
        Map<String, String> environment = new HashMap<>(plainEnvironment());
        environment.putAll(variables);
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        DefaultExecutor executor = DefaultExecutor.builder()
                .setExecuteStreamHandler(new PumpStreamHandler(output, output, new ByteArrayInputStream(input)))
                .setWorkingDirectory(directory.toFile())
                .get();
        executor.setExitValues(null);
        executor.setWatchdog(ExecuteWatchdog.builder().setTimeout(deadline).get());
        try {
            int status = executor.execute(line, environment);
            return new Result(
                    status,
                    RawText.decode(output.toByteArray(), 0, output.size()).strip());
        } catch (IOException e) {
            return new Result(ExitStatus.NOT_FOUND, Causes.of(e));
        }
    }

    public static Map<String, String> plainEnvironment() {
        return Map.of("PATH", searchPath(), "LC_ALL", "C");
    }

    /** The agent's own {@code PATH}, then the system's directories. */
    public static String searchPath() {
        return System.getenv().getOrDefault("PATH", "") + ":" + SYSTEM_PATH;
    }

    public static Optional<Path> find(String name) {
        return find(name, searchPath());
    }

    /** Where a program of that name may be. */
    public static Stream<Path> places(String name, String searchPath) {
        return Arrays.stream(searchPath.split(":"))
                .filter(directory -> directory.startsWith("/"))
                .map(directory -> RawPaths.of(directory + "/" + name));
    }

    /** Looks only in the absolute directories of {@code searchPath}. */
    public static Optional<Path> find(String name, String searchPath) {
        return places(name, searchPath)
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }
}
