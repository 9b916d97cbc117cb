package potluck.coordinator.mixed;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.mpi.SystemRoot;
import potluck.platform.host.Commands;
import potluck.protocol.process.ProcessSpec;

/** An image for another kind of processor. Its files are read here, and each of its processes is a job on a node of that kind. */
final class RemoteRoot implements SystemRoot {
    private final SystemRoot files;
    private final HelperJobs helpers;

    RemoteRoot(SystemRoot files, HelperJobs helpers) {
        this.files = files;
        this.helpers = helpers;
    }

    @Override
    public Commands.Result run(ProcessSpec process, @Nullable Path writable, Duration deadline) {
        return helpers.run(process, writable, false);
    }

    @Override
    public int run(ProcessSpec process, Path writable, Starter starter, Consumer<String> warn) {
        return helpers.run(process, writable, true).status();
    }

    @Override
    public String id() {
        return files.id();
    }

    @Override
    public Map<String, String> tops() {
        return files.tops();
    }

    @Override
    public boolean holds(Path path) {
        return files.holds(path);
    }

    @Override
    public Path real(Path path) {
        return files.real(path);
    }

    @Override
    public boolean exists(Path path) {
        return files.exists(path);
    }

    @Override
    public boolean isFile(Path path) {
        return files.isFile(path);
    }

    @Override
    public boolean isDirectory(Path path) {
        return files.isDirectory(path);
    }

    @Override
    public boolean isExecutable(Path path) {
        return files.isExecutable(path);
    }

    @Override
    public Object stamp(Path path) {
        return files.stamp(path);
    }

    @Override
    public InputStream open(Path path) throws IOException {
        return files.open(path);
    }

    @Override
    public List<Path> list(Path path) {
        return files.list(path);
    }
}
