package potluck.mpi;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.node.process.NativeProgram;
import potluck.platform.host.Commands;
import potluck.platform.host.SystemFiles;
import potluck.protocol.process.ProcessSpec;

/** This machine as it is. */
public final class OwnSystem implements SystemRoot {
    public static final SystemRoot ROOT = new OwnSystem();

    private OwnSystem() {}

    @Override
    public String id() {
        return "";
    }

    @Override
    public Map<String, String> tops() {
        return Map.of();
    }

    @Override
    public boolean holds(Path path) {
        return false;
    }

    @Override
    public Path real(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            return path;
        }
    }

    @Override
    public boolean exists(Path path) {
        return Files.exists(path);
    }

    @Override
    public boolean isFile(Path path) {
        return Files.isRegularFile(path);
    }

    @Override
    public boolean isDirectory(Path path) {
        return Files.isDirectory(path);
    }

    @Override
    public boolean isExecutable(Path path) {
        return Files.isExecutable(path);
    }

    @Override
    public Object stamp(Path path) {
        try {
            return Files.readAttributes(path, "unix:ino,size,ctime");
        } catch (IOException e) {
            return "missing";
        }
    }

    @Override
    public InputStream open(Path file) throws IOException {
        return Files.newInputStream(file);
    }

    @Override
    public List<Path> list(Path directory) {
        return SystemFiles.list(directory);
    }

    @Override
    public Commands.Result run(ProcessSpec process, @Nullable Path writable, Duration deadline) {
        return NativeProgram.run(process, deadline);
    }

    @Override
    public int run(ProcessSpec process, Path writable, Starter starter, Consumer<String> warn) throws IOException {
        return starter.run(process);
    }
}
