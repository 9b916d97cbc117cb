package potluck.coordinator.image;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.workspace.Places;
import potluck.mpi.OwnSystem;
import potluck.mpi.Program;
import potluck.mpi.SystemRoot;
import potluck.node.process.NativeProgram;
import potluck.platform.Causes;
import potluck.platform.Lazy;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;
import potluck.protocol.files.FileStatus;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.process.ProcessSpec;
import potluck.share.image.ImageEntry;
import potluck.share.image.ImageFiles;

/** An image in place of this machine's system, with the user's own files around it. Fails wherever a piece of the image cannot be had. */
final class ImageRoot implements SystemRoot {
    private static final Path TOP = Path.of("/");
    private static final int MOST_LINKS = 40;

    private final Roots roots;
    private final Roots.Setting setting;
    private final Supplier<Map<String, String>> tops = Lazy.of(this::findTops);

    ImageRoot(Roots roots, Roots.Setting setting) {
        this.roots = roots;
        this.setting = setting;
    }

    private ImageFiles files() {
        return roots.images.files(setting.image());
    }

    @Override
    public String id() {
        return setting.image().id();
    }

    @Override
    public Map<String, String> tops() {
        return tops.get();
    }

    /** An empty directory is a mount point. One that holds the user's home or the job is the user's, unless it is part of any system. */
    private Map<String, String> findTops() {
        // Each node puts its own accounts and addresses there.
        Map<String, String> found = new TreeMap<>(Map.of("/etc", ""));
        for (ImageEntry entry : files().list("")) {
            String path = "/" + entry.name();
            Path top = RawPaths.of(path);
            boolean isUsers = !SoftwareFinder.isOfSystem(top)
                    && (setting.directory().startsWith(top) || setting.home().startsWith(top));
            boolean isEmpty = entry.status().isDirectory() && entry.content().size() == 0;
            if (OwnPaths.canShow(path) && !path.equals("/run") && !isUsers && !isEmpty) found.put(path, entry.target());
        }
        return found;
    }

    @Override
    public boolean holds(Path path) {
        Path normal = path.normalize();
        if (normal.getNameCount() == 0
                || Stream.of(setting.directory(), setting.home())
                        .anyMatch(own -> normal.startsWith(own) && SoftwareFinder.isUsersInSystem(own))) return false;
        return !normal.startsWith(Places.VAR_TEMP)
                && (SoftwareFinder.isOfSystem(normal) || tops().containsKey("/" + RawPaths.text(normal.getName(0))));
    }

    private @Nullable ImageEntry entry(Path real) {
        return files().find(RawPaths.text(real).substring(1));
    }

    /** Empty unless it is a link. */
    private String targetOf(Path path) {
        if (holds(path))
            return Optional.ofNullable(entry(path)).map(ImageEntry::target).orElse("");
        try {
            return Files.isSymbolicLink(path) ? RawPaths.text(Files.readSymbolicLink(path)) : "";
        } catch (IOException e) {
            return "";
        }
    }

    private Path follow(Path path) {
        Deque<Path> names = new ArrayDeque<>();
        path.forEach(names::add);
        Path real = TOP;
        for (int followed = 0; !names.isEmpty(); ) {
            Path next = real.resolve(names.pop()).normalize();
            Path target = RawPaths.of(followed < MOST_LINKS ? targetOf(next) : "");
            if (target.toString().isEmpty()) {
                real = next;
                continue;
            }
            followed++;
            for (int i = target.getNameCount() - 1; i >= 0; i--) names.push(target.getName(i));
            if (target.isAbsolute()) real = TOP;
        }
        return real;
    }

    private boolean is(Path path, Predicate<FileStatus> inImage, Predicate<Path> onDisk) {
        Path real = follow(path);
        if (!holds(real)) return onDisk.test(real);
        ImageEntry entry = entry(real);
        return entry != null && !entry.status().isLink() && inImage.test(entry.status());
    }

    @Override
    public Path real(Path path) {
        return exists(path) ? follow(path) : path;
    }

    @Override
    public boolean exists(Path path) {
        return is(path, any -> true, OwnSystem.ROOT::exists);
    }

    @Override
    public boolean isFile(Path path) {
        return is(path, FileStatus::isFile, OwnSystem.ROOT::isFile);
    }

    @Override
    public boolean isDirectory(Path path) {
        return is(path, FileStatus::isDirectory, OwnSystem.ROOT::isDirectory);
    }

    @Override
    public boolean isExecutable(Path path) {
        return is(path, status -> (status.mode() & 0111) != 0, OwnSystem.ROOT::isExecutable);
    }

    @Override
    public Object stamp(Path path) {
        Path real = follow(path);
        return holds(real) ? id() : OwnSystem.ROOT.stamp(real);
    }

    @Override
    public InputStream open(Path file) throws IOException {
        Path real = follow(file);
        if (!holds(real)) return OwnSystem.ROOT.open(real);
        ImageEntry entry = entry(real);
        if (entry == null || !entry.status().isFile()) throw new NoSuchFileException(file.toString());
        return files().open(RawPaths.text(real).substring(1), entry);
    }

    @Override
    public List<Path> list(Path directory) {
        Path real = follow(directory);
        if (!holds(real)) return OwnSystem.ROOT.list(directory);
        return files().list(RawPaths.text(real).substring(1)).stream()
                .map(entry -> RawPaths.resolve(directory, entry.name()))
                .toList();
    }

    @Override
    public Commands.Result run(ProcessSpec process, @Nullable Path writable, Duration deadline) {
        try (Enclosed sandbox = enclose(process, writable, line -> {})) {
            Commands.Result result = NativeProgram.run(sandbox.wrap(process, false), deadline);
            sandbox.finish();
            return result;
        } catch (IOException e) {
            throw Causes.asFailure(
                            "cannot run " + process.arguments().get(0) + " in "
                                    + setting.image().name(),
                            e)
                    .exception();
        }
    }

    @Override
    public int run(ProcessSpec process, Path writable, Starter starter, Consumer<String> warn) throws IOException {
        try (Enclosed sandbox = enclose(process, writable, warn)) {
            int status = starter.run(sandbox.wrap(process, false));
            sandbox.finish();
            return status;
        }
    }

    /** It may read the files that its words name, and the code around those and around the job. */
    private Enclosed enclose(ProcessSpec process, @Nullable Path writable, Consumer<String> warn) throws IOException {
        Path directory = process.directory().equals("/") ? setting.directory() : RawPaths.of(process.directory());
        List<Path> named = process.arguments().stream()
                .flatMap(word -> Program.resolve(directory, word).stream())
                .filter(path -> !holds(path) && !path.startsWith("/proc") && Files.isRegularFile(path))
                .toList();
        return roots.enclose(setting.in(directory), named, writable, warn);
    }
}
