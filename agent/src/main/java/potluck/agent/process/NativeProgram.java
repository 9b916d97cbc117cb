package potluck.agent.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.host.Commands;
import potluck.platform.state.Home;
import potluck.protocol.process.ProcessSpec;
import potluck.protocol.process.SpecEncoder;

/**
 * The native program that this agent was started with. An upgrade may replace the installed one with a program that
 * speaks another protocol, so the agent holds its own open, and makes a copy when that happens.
 */
public final class NativeProgram implements Closeable {
    static final String NAME = "potluck-native";

    /** Under these names it is a rank's wrapper, and the starter of several. */
    static final List<String> RANK_NAMES = List.of(
            JobProcesses.RANK_COMMAND.get(0), JobProcesses.directCommand(0, 0).get(0));

    private static final Duration TRIAL_DEADLINE = Duration.ofSeconds(60);

    private final RandomAccessFile original;
    private final List<Path> spareDirectories;
    private Path file;
    private @Nullable Object fileKey;

    /** A copy goes to the first of {@code spareDirectories} whose file system runs programs. */
    public NativeProgram(Path installed, List<Path> spareDirectories) throws IOException {
        this.file = installed.toRealPath();
        this.fileKey = keyOf(file);
        this.original = new RandomAccessFile(file.toFile(), "r");
        this.spareDirectories = spareDirectories;
    }

    public static Path installedFile() {
        return Home.installation().resolve("libexec").resolve(NAME);
    }

    private static @Nullable Object keyOf(Path file) {
        try {
            return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
        } catch (IOException e) {
            return null;
        }
    }

    synchronized Path file() throws IOException {
        if (fileKey != null && fileKey.equals(keyOf(file))) return file;
        byte[] bytes = new byte[Math.toIntExact(original.length())];
        original.seek(0);
        original.readFully(bytes);
        for (Path directory : spareDirectories) {
            Path copy = directory.resolve(NAME);
            Home.makePrivate(directory);
            Files.deleteIfExists(copy);
            Files.write(copy, bytes);
            Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("r-x------"));
            if (Files.isExecutable(copy)) {
                file = copy;
                fileKey = keyOf(copy);
                return file;
            }
            Files.delete(copy);
        }
        throw new IOException("potluck was replaced while its agent ran; run `potluck stop` and `potluck start`");
    }

    /** {@code spec}, with the {@link #RANK_NAMES} in {@code directory} first in its PATH. The wrapper takes them off. */
    static ProcessSpec withRankNames(ProcessSpec spec, String directory) {
        return spec.toBuilder()
                .environment(List.of(new ProcessSpec.Variable(ProcessSpec.Edit.PREPEND, "PATH", directory)))
                .build();
    }

    /** Runs a process that prints little and ends by itself, with no supervisor. */
    static Commands.Result tryOut(Path program, ProcessSpec spec) {
        ProcessBuilder builder = new ProcessBuilder(program.toString(), "apply", "0").redirectErrorStream(true);
        builder.environment().clear();
        try {
            Process process = builder.start();
            try (OutputStream in = process.getOutputStream()) {
                in.write(SpecEncoder.encode(spec));
            }
            if (!process.waitFor(TRIAL_DEADLINE.toSeconds(), TimeUnit.SECONDS)) {
                process.destroyForcibly();
                return new Commands.Result(ExitStatus.CANNOT, "it did not end in time");
            }
            return new Commands.Result(
                    process.exitValue(), new String(process.getInputStream().readAllBytes(), UTF_8).strip());
        } catch (IOException e) {
            return new Commands.Result(ExitStatus.CANNOT, Causes.of(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return new Commands.Result(ExitStatus.CANNOT, "it was interrupted");
        }
    }

    @Override
    public synchronized void close() {
        Quietly.close(original);
        spareDirectories.forEach(directory -> Quietly.deleteTree(directory.resolve(NAME)));
    }
}
