package potluck.agent.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import potluck.node.process.NativeProgram;
import potluck.platform.Fixtures;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Scheduler;

/** The native client of {@code potluck run}. Nothing reads its stdout until the test does. */
final class RunningCommand {
    private static final Duration DEADLINE = Duration.ofMinutes(2);

    final Process process;
    private final Path errors;
    private final Scheduler.Timer deadline;
    private byte[] output = new byte[0];

    RunningCommand(String verb, List<String> arguments, Path directory, Map<String, String> variables) {
        List<String> words =
                new ArrayList<>(List.of(NativeProgram.installedFile().toString(), verb));
        words.addAll(arguments);
        try {
            errors = Files.createTempFile(directory.getParent(), "stderr", "");
            ProcessBuilder builder =
                    new ProcessBuilder(words).directory(directory.toFile()).redirectError(errors.toFile());
            builder.environment().clear();
            builder.environment().putAll(variables);
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        deadline = Fixtures.SCHEDULER.after(DEADLINE, this::kill);
    }

    /** Waits until the ranks have printed {@code text}. */
    RunningCommand prints(String text) throws IOException {
        assertThat(process.getInputStream().readNBytes(text.length()))
                .as(this::errors)
                .asString(UTF_8)
                .isEqualTo(text);
        return this;
    }

    RunningCommand says(String words) {
        TestPool.eventually(() -> assertThat(errors()).contains(words));
        return this;
    }

    RunningCommand exits(int status) {
        try {
            output = process.getInputStream().readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        assertThat(process.onExit().join().exitValue()).as(this::errors).isEqualTo(status);
        deadline.cancel();
        return this;
    }

    /** What it had still to print when it was awaited. */
    List<String> lines() {
        return new String(output, UTF_8).lines().toList();
    }

    String errors() {
        return SystemFiles.read(errors);
    }

    void kill() {
        deadline.cancel();
        process.toHandle().destroyForcibly();
    }
}
