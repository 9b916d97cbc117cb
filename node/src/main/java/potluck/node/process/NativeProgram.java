package potluck.node.process;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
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
    public static final String NAME = "potluck-native";

    /** Under these names it is a rank's wrapper, and the starter of several. */
    static final List<String> RANK_NAMES = List.of(
            JobProcesses.RANK_COMMAND.get(0),
            JobProcesses.SPAWN_COMMAND,
            JobProcesses.directCommand(0, 0).get(0));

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

    /** The words of a process spec that gives a user's command line to the shell. */
    public static List<String> typed(String line) {
        return List.of("/proc/self/exe", "typed", line);
    }

    /** The words of one that joins its streams to a port on loopback. */
    public static List<String> connecting(int port) {
        return List.of("/proc/self/exe", "connect", Integer.toString(port));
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
        return run(program, spec, Commands.DEADLINE);
    }

    private static Commands.Result run(Path program, ProcessSpec spec, Duration deadline) {
        try {
            return Commands.feed(List.of(program.toString(), "apply", "0"), SpecEncoder.encode(spec), deadline);
        } catch (ProtocolException e) {
            return new Commands.Result(ExitStatus.CANNOT, Causes.of(e));
        }
    }

    /** As {@link Commands#run}, for words and values that are a user's, and so need not be UTF-8. */
    public static Commands.Result run(ProcessSpec spec, Duration deadline) {
        return run(installedFile(), spec, deadline);
    }

    @Override
    public synchronized void close() {
        Quietly.close(original);
        spareDirectories.forEach(directory -> Quietly.deleteTree(directory.resolve(NAME)));
    }
}
