package potluck.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A command under way. Every wait for it has a deadline. */
final class Running {
    private static final Duration DEADLINE = Duration.ofSeconds(150);

    private final String command;
    private final Process process;
    private final Path out;
    private final Path err;
    private final CompletableFuture<Long> endedAt;
    private long since = System.nanoTime();

    Running(String command, List<String> words) {
        this.command = command;
        try {
            out = Files.createTempFile("e2e", ".out");
            err = Files.createTempFile("e2e", ".err");
            List.of(out, err).forEach(file -> file.toFile().deleteOnExit());
            process = new ProcessBuilder(words)
                    .redirectInput(new File("/dev/null"))
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            endedAt = process.onExit().thenApply(ended -> System.nanoTime());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Its time counts from now. */
    Running restartClock() {
        since = System.nanoTime();
        return this;
    }

    Duration age() {
        return Duration.ofNanos(System.nanoTime() - since);
    }

    boolean isAlive() {
        return process.isAlive();
    }

    Running awaitLines(int count) {
        Lab.eventually(
                60,
                () -> assertThat(read(out).lines())
                        .as("stdout of %s; stderr: %s", command, read(err))
                        .hasSizeGreaterThanOrEqualTo(count));
        return this;
    }

    Running awaitSaying(String words) {
        return awaitSaying(words, 60);
    }

    Running awaitSaying(String words, int seconds) {
        Lab.eventually(seconds, () -> assertThat(read(err)).contains(words));
        return this;
    }

    Result finish() {
        return finish(DEADLINE);
    }

    Result finish(Duration deadline) {
        try {
            long end = endedAt.get(deadline.toSeconds(), TimeUnit.SECONDS);
            return new Result(command, process.exitValue(), read(out), read(err), Duration.ofNanos(end - since));
        } catch (ExecutionException | InterruptedException | TimeoutException e) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            throw new AssertionError("did not end: " + command + "\n" + read(out) + read(err), e);
        }
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
