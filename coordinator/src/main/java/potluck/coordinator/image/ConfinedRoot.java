package potluck.coordinator.image;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.plan.JobPermissions;
import potluck.coordinator.software.JobSoftware;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.Text;
import potluck.core.workspace.Access;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.core.workspace.Rules;
import potluck.core.workspace.Subject;
import potluck.mpi.OwnSystem;
import potluck.mpi.SystemRoot;
import potluck.node.process.NativeProgram;
import potluck.platform.Beneath;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.protocol.process.ProcessSpec;

/**
 * This machine as one job's workers may know it. The steps of a script that runs on a worker are examined here, since that worker
 * chooses their words: nothing is read that the job may not read, and helpers run in a sandbox with the job's software.
 */
public final class ConfinedRoot implements SystemRoot {
    private static final Set<Permission.Kind> FOR_READING = EnumSet.of(
            Permission.Kind.SOFTWARE,
            Permission.Kind.INPUT,
            Permission.Kind.READ,
            Permission.Kind.WAY,
            Permission.Kind.DECLINED);

    private final Roots roots;
    private final Path directory;
    private final String user;
    private final Permissions permissions;
    private final JobSoftware software;
    private final Roots.SoftwareServer server;

    public ConfinedRoot(
            Roots roots,
            Path directory,
            String user,
            Permissions permissions,
            JobSoftware software,
            Roots.SoftwareServer server) {
        this.roots = roots;
        this.directory = directory;
        this.user = user;
        this.permissions = permissions;
        this.software = software;
        this.server = server;
    }

    /** All that such a step has. */
    public JobSoftware software() {
        return software;
    }

    @Override
    public String id() {
        return "confined";
    }

    @Override
    public boolean isOwnButConfined() {
        return true;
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
        return OwnSystem.ROOT.real(path);
    }

    @Override
    public boolean exists(Path path) {
        return OwnSystem.ROOT.exists(path);
    }

    @Override
    public boolean isFile(Path path) {
        return OwnSystem.ROOT.isFile(path);
    }

    @Override
    public boolean isDirectory(Path path) {
        return OwnSystem.ROOT.isDirectory(path);
    }

    @Override
    public boolean isExecutable(Path path) {
        return OwnSystem.ROOT.isExecutable(path);
    }

    @Override
    public Object stamp(Path path) {
        return OwnSystem.ROOT.stamp(path);
    }

    private boolean permits(Access access, Path real) {
        if (software.trees().ownShows(real) || (software.trees().isInSystem(real) && SoftwareFinder.isPublic(real)))
            return true;
        // Hidden paths of a live directory are kept from workers apart from the rules.
        if (real.startsWith(directory) && !JobPermissions.isWithin(real, directory))
            return permissions.pathsOf(Set.of(Permission.Kind.SOFTWARE)).stream()
                    .map(RawPaths::of)
                    .anyMatch(tree -> real.startsWith(tree) && !JobPermissions.isWithin(tree, directory));
        return Rules.decide(permissions, access, Subject.at(RawPaths.text(real)))
                .permits();
    }

    @Override
    public InputStream open(Path file) throws IOException {
        Path real = file.toRealPath();
        if (!permits(Access.READ, real))
            throw new AccessDeniedException(
                    null,
                    null,
                    "the job's nodes may not read it; to let them, run: potluck allow "
                            + Text.shellWord(RawPaths.text(real.resolveSibling(""))));
        boolean mayChange = real.startsWith(directory) && !("/" + directory.relativize(real)).contains("/.");
        return Beneath.read(mayChange ? directory : null, real);
    }

    @Override
    public List<Path> list(Path folder) {
        return permits(Access.LIST, real(folder)) ? OwnSystem.ROOT.list(folder) : List.of();
    }

    @Override
    public Commands.Result run(ProcessSpec process, @Nullable Path writable, Duration deadline) {
        try (Enclosed sandbox = enclose()) {
            Commands.Result result = NativeProgram.run(sandbox.wrap(process, false), deadline);
            sandbox.finish();
            return result;
        } catch (IOException e) {
            throw Causes.asFailure("cannot run " + process.arguments().get(0) + " in the sandbox", e)
                    .exception();
        }
    }

    @Override
    public int run(ProcessSpec process, Path writable, Starter starter, Consumer<String> warn) throws IOException {
        throw new IOException("a script on another node builds its programs itself");
    }

    private Enclosed enclose() throws IOException {
        List<Permission> given = Stream.concat(
                        Stream.of(Permission.Kind.READ, Permission.Kind.LISTED)
                                .map(kind -> new Permission(kind, RawPaths.text(directory))),
                        FOR_READING.stream()
                                .flatMap(kind -> permissions.pathsOf(Set.of(kind)).stream()
                                        .map(path -> new Permission(kind, path))))
                .toList();
        return roots.open(
                new Enclosed(any -> false, line -> {}),
                new Roots.Contents(directory, RawPaths.of(permissions.home()), user, given, software, server));
    }
}
