package potluck.coordinator.plan;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.software.LinkFollower;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.Failure;
import potluck.core.workspace.Access;
import potluck.core.workspace.Names;
import potluck.core.workspace.Permission;
import potluck.core.workspace.Permissions;
import potluck.core.workspace.Places;
import potluck.core.workspace.Question;
import potluck.core.workspace.Rules;
import potluck.core.workspace.Subject;
import potluck.mpi.Elf;
import potluck.mpi.Inspection;
import potluck.mpi.Program;
import potluck.mpi.SystemRoot;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.platform.settings.Answers;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.Item;
import potluck.share.content.SizeLimits;
import potluck.share.content.Stamp;

/**
 * What a job's command, programs and options give its ranks on other nodes. It looks at the disk only once, since the
 * workers of one attempt can change what the next would find.
 */
public final class JobPermissions {
    // Less is read as quickly through the mount.
    private static final long LEAST_SENT_AHEAD_BYTES = 1 << 20;
    private static final List<String> SETTINGS_OF_MPI = List.of(".openmpi", ".pmix", ".prte", "ucx.conf");
    private static final Map<String, List<String>> SETTINGS_OF_INTERPRETERS = Map.of(
            "R",
            List.of(".Rprofile", ".R"),
            "Rscript",
            List.of(".Rprofile", ".R"),
            "julia",
            List.of(".julia/config"),
            "octave",
            List.of(".octaverc"));

    private static final Pattern DASK_WORKER = Pattern.compile("(?m)^[^#\\n]*\\bdask[-_ ]worker\\b");

    private final JobSpec.Files wishes;
    private final Path directory;
    private final Path home;
    private final Path root;
    private final SystemRoot system;
    private final @Nullable Path within;
    private final Set<Permission> permissions = new LinkedHashSet<>();
    private final Map<String, String> aliases = new TreeMap<>();
    private final Set<Path> inSystem = new LinkedHashSet<>();
    private final Set<Path> ahead = new LinkedHashSet<>();

    JobPermissions(JobRequest request, Inspection inspection, JobEnvironment environment) {
        wishes = request.spec().files();
        directory = request.origin().directory();
        home = SoftwareFinder.homeOf(request.origin().environment());
        root = request.root();
        system = inspection.system();
        within = request.spec().within().orElse(null);
        if (!wishes.isSharedDirectory()) {
            give(Permission.Kind.DIRECTORY, root);
            // The shell may know the directory by a path with links, which $PWD puts into arguments.
            Optional.ofNullable(request.origin().environment().get("PWD"))
                    .flatMap(word -> Program.resolve(directory, word))
                    .ifPresent(this::follow);
        }
        if (wishes.isLive()) give(Permission.Kind.LIVE, root);
        addFilesOfTools(request);
        addSoftware(inspection);
        request.spec()
                .otherKind()
                .ifPresent(other -> other.programs()
                        .values()
                        .forEach(word -> addProgram(follow(RawPaths.resolve(directory, word)))));
        request.arguments().stream()
                .flatMap(argument -> JobFiles.pathsIn(argument).stream())
                .distinct()
                .filter(word -> word.startsWith("/") || !wishes.isSharedDirectory())
                .forEach(word -> Program.resolve(directory, word).ifPresent(this::addNamed));
        environment
                .temporaryPaths()
                .forEach(word -> Program.resolve(directory, word).ifPresent(this::addTemporary));
        wishes.inputs().forEach(word -> addInput(RawPaths.resolve(directory, word)));
        // A compiler's own directory is new, and may lie in potluck's cache.
        Permission.Kind written = request.spec().isHelper() ? Permission.Kind.LIVE : Permission.Kind.WRITE;
        wishes.writable().forEach(word -> give(written, follow(RawPaths.resolve(directory, word))));
    }

    /** Fails if an option names something that cannot be given. */
    static void check(JobRequest request) {
        Path directory = request.origin().directory();
        String home = RawPaths.text(SoftwareFinder.homeOf(request.origin().environment()));
        for (String word : request.spec().files().inputs()) {
            Optional<Path> path =
                    Program.resolve(directory, word).filter(each -> Files.exists(each, LinkOption.NOFOLLOW_LINKS));
            if (path.isPresent() && !Files.isRegularFile(path.get()) && !Files.isDirectory(path.get()))
                throw Failure.usage(
                                "cannot send --input " + word,
                                "it is a pipe, a socket, a device or a link that leads nowhere",
                                "name a file or a directory")
                        .exception();
        }
        for (String word : request.spec().files().writable()) {
            Path path = RawPaths.real(Program.resolve(directory, word).orElse(directory));
            String problem = "cannot follow --writable " + word;
            if (!Question.mayBeAllowed(RawPaths.text(path), home))
                throw Failure.usage(problem, Answers.whyNot(RawPaths.text(path), home), "name a directory in it")
                        .exception();
            if (!Files.isDirectory(Objects.requireNonNull(path.getParent())))
                throw Failure.usage(
                                problem,
                                "there is no directory " + path.getParent(),
                                "check the path, which starts from " + directory)
                        .exception();
        }
    }

    /** The MPI needs the rest of that place as memory, so only a whole directory in it can be mounted. */
    private static void requireMountable(Path real) {
        String named = RawPaths.text(real);
        if (!Places.isBeneath(named, Places.SHARED_MEMORY)
                || Files.isDirectory(RawPaths.of(Places.entryTowards(Places.SHARED_MEMORY, named)))) return;
        throw Failure.cannot(
                        "cannot show " + named + " to other nodes",
                        "each has its own " + Places.SHARED_MEMORY,
                        "make a directory there, and name a path in that; or add --copy, if each node is to have its own")
                .exception();
    }

    private void give(Permission.Kind kind, Path real) {
        if (kind != Permission.Kind.WAY) requireMountable(real);
        if (isWithin(real, within)) permissions.add(new Permission(kind, RawPaths.text(real)));
    }

    /** Whether a command from a sandbox that has only {@code within} may give that path. Any other may give all. */
    public static boolean isWithin(Path real, @Nullable Path within) {
        return within == null
                || (real.startsWith(within)
                        && StreamSupport.stream(within.relativize(real).spliterator(), false)
                                .map(Path::toString)
                                .noneMatch(name -> Names.isHidden(name) && !name.equals(Names.BUILDS)));
    }

    /** Gives its real path, to which ranks then have the way. */
    private Path follow(Path path) {
        if (system.holds(path)) return path;
        Path real = RawPaths.real(path);
        if (!real.equals(path.normalize())) LinkFollower.linksTo(path).forEach(link -> give(Permission.Kind.WAY, link));
        return real;
    }

    /** The mount of software shows it. */
    private boolean isOfSystem(Path real) {
        return system.holds(real)
                || (SoftwareFinder.isOfSystem(real)
                        && Stream.of(root, home)
                                .noneMatch(own -> real.startsWith(own) && SoftwareFinder.isUsersInSystem(own)));
    }

    private void addSoftware(Inspection inspection) {
        List<Program> programs = Stream.concat(Stream.of(inspection.program()), inspection.others().stream())
                .toList();
        Stream<Path> started = Stream.concat(programs.stream().map(Program::file), inspection.script().stream());
        started.map(this::follow).filter(file -> !isOfSystem(file)).forEach(this::addProgram);
        Stream.of(
                        inspection.pythonModules().stream(),
                        inspection.binaries().keySet().stream(),
                        inspection.commands().stream(),
                        inspection.binaries().values().stream()
                                .flatMap(each -> each.found().values().stream())

                                // The loader that has named them may be an image's.
                                .filter(file -> file.normalize().startsWith(root)
                                        && Elf.read(system, file).isPresent()))
                .flatMap(files -> files)
                .map(this::follow)
                .filter(file -> !isOfSystem(file))
                .forEach(this::addCode);
        Stream<String> ofInterpreters = Stream.concat(
                        programs.stream().flatMap(program -> Stream.ofNullable(program.interpreter())),
                        inspection.commands().stream())
                .flatMap(file ->
                        SETTINGS_OF_INTERPRETERS.getOrDefault(String.valueOf(file.getFileName()), List.of()).stream());
        Stream.concat(ofInterpreters, inspection.mpi() == null ? Stream.of() : SETTINGS_OF_MPI.stream())
                .flatMap(name -> Stream.of(home.resolve(name), directory.resolve(name)))
                .filter(Files::exists)
                .forEach(settings -> give(Permission.Kind.SOFTWARE, follow(settings)));
    }

    /** What workflow tools keep under hidden names, and expect their batch jobs to have. */
    private void addFilesOfTools(JobRequest request) {
        JobSpec.Script script = request.spec().task().script();
        if (script == null && !request.spec().launch().isInScript()) return;
        Path records = root.resolve(".snakemake");
        if (wishes.isLive() && Files.isDirectory(records, LinkOption.NOFOLLOW_LINKS))
            give(Permission.Kind.LIVE, records);
        Path settings = home.resolve(".config/dask");
        // Dask lets each of its workers run any code on the user's machine, so this tells that node no more.
        if (DASK_WORKER
                        .matcher(script == null ? String.join(" ", request.command()) : script.text())
                        .find()
                && Files.exists(settings)) give(Permission.Kind.SOFTWARE, follow(settings));
    }

    private void addProgram(Path real) {
        Path folder = Objects.requireNonNull(real.getParent());
        if (isWithin(folder, within)) permissions.add(new Permission(Permission.Kind.LISTED, RawPaths.text(folder)));
        give(Permission.Kind.NAMED, real);
        addCode(real);
    }

    private void addCode(Path real) {
        give(Permission.Kind.SOFTWARE, real);
        if (real.startsWith(root) && Files.isRegularFile(real)) ahead.add(real);
    }

    private void addNamed(Path path) {
        Path real = follow(path);
        // Naming a link does not name the secret that it leads to.
        if (!Question.mayBeAllowed(RawPaths.text(real), RawPaths.text(home)) || (isInStore(real) && !isInStore(path)))
            return;
        if (isOfSystem(real)) {
            if (Files.isRegularFile(real)) inSystem.add(real);
        } else if (Files.isDirectory(real)) {
            give(Permission.Kind.DIRECTORY, real);
        } else if (Files.isRegularFile(real) || Files.notExists(real)) {
            give(Permission.Kind.NAMED, real);
            if (Files.isRegularFile(real)) ahead.add(real);
        }
    }

    /** It is no scratch then. A variable is not typed for each job, so it gives no file that is already there. */
    private void addTemporary(Path path) {
        if (Files.isRegularFile(path)) give(Permission.Kind.WAY, follow(path));
        else addNamed(path);
    }

    private static boolean isInStore(Path path) {
        return StreamSupport.stream(path.spliterator(), false).anyMatch(name -> Names.isStore(name.toString()));
    }

    private void addInput(Path path) {
        Path real = follow(path);
        Path name = path.normalize().getFileName();
        if (name != null && !path.normalize().startsWith(root) && !real.startsWith(root))
            aliases.put(RawPaths.text(directory.resolve(name)), RawPaths.text(real));
        requireMountable(real);
        if (isOfSystem(real)) inSystem.add(real);
        else addInputTree(real);
    }

    /** What its links lead to is input too. */
    private void addInputTree(Path real) {
        if (!permissions.add(new Permission(Permission.Kind.INPUT, RawPaths.text(real)))) return;
        Deque<Path> waiting = new ArrayDeque<>(List.of(real));
        for (int left = SizeLimits.MAX_FILES; left > 0 && !waiting.isEmpty(); left--) {
            Path next = waiting.remove();
            if (Files.isSymbolicLink(next)) {
                Path target = follow(next);
                if (!target.startsWith(real)
                        && !isOfSystem(target)
                        && !isInStore(target)
                        && !home.startsWith(target)
                        && Files.exists(target)) addInputTree(target);
            } else if (Files.isRegularFile(next)) {
                ahead.add(next);
            } else {
                SystemFiles.list(next).stream()
                        .filter(entry -> !Names.isStore(String.valueOf(entry.getFileName())))
                        .forEach(waiting::add);
            }
        }
    }

    public List<Permission> permissions() {
        return List.copyOf(permissions);
    }

    /** The inputs from elsewhere, by the path in the job's directory at which they show too. */
    public Map<String, String> aliases() {
        return aliases;
    }

    /** What it names in the system's directories. */
    List<Path> inSystem() {
        return List.copyOf(inSystem);
    }

    /** The files that ranks will read, and that workers should pass on to each other. None if they are few and small. */
    List<Item> aheadItems(Permissions rights) {
        List<Item> items = new ArrayList<>();
        long bytes = 0;
        for (Path file : wishes.isLive() || wishes.isSharedDirectory() ? Set.<Path>of() : ahead) {
            String path = RawPaths.text(file);
            if (items.size() >= SizeLimits.MAX_FILES / 2
                    || !Rules.decide(rights, Access.READ, Subject.at(path)).permits()) continue;
            try {
                Stamp stamp = Stamp.of(file);
                if (!stamp.isFile() || !Files.isReadable(file) || !stamp.awaitSettled()) continue;
                bytes += stamp.size();
                items.add(new Item(path.substring(1), file));
            } catch (IOException e) {
                // A rank that wants it finds the same.
            }
        }
        return bytes < LEAST_SENT_AHEAD_BYTES ? List.of() : items;
    }
}
