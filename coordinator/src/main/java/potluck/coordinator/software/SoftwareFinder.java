package potluck.coordinator.software;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.workspace.Permission;
import potluck.mpi.Elf;
import potluck.mpi.Inspection;
import potluck.mpi.Installation;
import potluck.mpi.Libraries;
import potluck.mpi.OwnSystem;
import potluck.mpi.Program;
import potluck.mpi.Python;
import potluck.mpi.SystemRoot;
import potluck.platform.RawPaths;
import potluck.platform.state.Home;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.Image;
import potluck.protocol.spec.JobSpec;
import potluck.share.serving.SoftwareTrees;

/** Decides whether a job needs this machine's software, and which. */
public final class SoftwareFinder {
    public static final List<String> SYSTEM =
            List.of("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt", "/etc");
    // The rest of a depot holds the user's history and tokens.
    private static final List<String> OF_JULIA_DEPOT =
            List.of("packages", "artifacts", "compiled", "environments", "juliaup", "dev", "prefs");

    private final JobSpec spec;
    private final Path directory;
    private final Path root;
    private final Map<String, String> environment;
    private final Inspection inspection;
    private final Path home;
    private final Prefixes prefixes;
    private final SoftwareVariables variables;
    private final boolean isNeeded;
    // Whether workers have the user's own files around it.
    private final boolean isInWorkspace;
    private @Nullable JobSoftware found;

    /** Fails if {@code --software} names something that cannot be shown. {@code directory} lies in {@code root}, the job's own. */
    public SoftwareFinder(
            JobSpec spec, Path directory, Path root, Map<String, String> environment, Inspection inspection) {
        this.root = root;
        this.spec = spec;
        this.directory = directory;
        this.environment = environment;
        this.inspection = inspection;
        home = homeOf(environment);
        prefixes = new Prefixes(root, home);
        variables = new SoftwareVariables(environment, directory);
        spec.files().software().forEach(this::check);
        isInWorkspace = !spec.files().isCopies();
        isNeeded = !spec.files().noSoftware()
                && (spec.isSandboxed()
                        || !spec.files().software().isEmpty()
                        || inspection.program().isInstalledScript()
                        || programs().anyMatch(this::needsItsFiles));
    }

    /** The user's home directory, as a real path. */
    public static Path homeOf(Map<String, String> environment) {
        return real(RawPaths.of(environment.getOrDefault("HOME", System.getProperty("user.home")))
                .toAbsolutePath());
    }

    private static Path real(Path path) {
        return new LinkFollower().follow(path).orElse(path);
    }

    private void check(String word) {
        String problem = "cannot show --software " + word;
        Path tree = Program.resolve(directory, word)
                .filter(Files::exists)
                .map(SoftwareFinder::real)
                .orElseThrow(() -> Failure.usage(
                                problem,
                                "there is no such file or directory",
                                "check the path, which starts from " + directory)
                        .exception());
        if (home.startsWith(tree))
            throw Failure.usage(
                            problem,
                            "other people's machines could read your whole home directory",
                            "name the directory of the software itself")
                    .exception();
        if (!OwnPaths.canShow(RawPaths.text(tree)))
            throw Failure.usage(problem, "every node has its own " + tree, "copy it to another directory")
                    .exception();
    }

    /** On copies, a plain compiled program or shell command does without. */
    public boolean isWanted() {
        return isNeeded || (isInWorkspace && !spec.files().noSoftware());
    }

    /** Whether a copy of the program and its libraries may not do in its place. */
    public boolean isNeeded() {
        return isNeeded;
    }

    private Stream<Path> programs() {
        Program program = inspection.program();
        return Stream.of(
                        Stream.of(program.file()),
                        Stream.ofNullable(program.interpreter()),
                        inspection.commands().stream())
                .flatMap(files -> files)
                .distinct();
    }

    private boolean needsItsFiles(Path file) {
        Path real = real(file);
        return Program.hasModules(file)
                || isApplication(real)
                || (isOfSystem(real)
                        && Libraries.of(OwnSystem.ROOT, real, inspection.libraryPath())
                                .mpiName()
                                .isPresent());
    }

    /** A script in the user's project, or a build that is given inputs, expects the project's files around it. */
    private boolean isApplication(Path real) {
        if (!prefixes.isApplication(real)) return false;
        Path prefix = real.resolve("../..").normalize();
        if (!prefix.startsWith(directory) || Prefixes.isEnvironment(prefix)) return true;
        return Elf.read(OwnSystem.ROOT, real).isPresent()
                && spec.files().inputs().stream()
                        .map(word -> real(RawPaths.resolve(directory, word)))
                        .noneMatch(input -> input.startsWith(prefix) || prefix.startsWith(input));
    }

    public static boolean isOfSystem(Path real) {
        return SYSTEM.stream().anyMatch(real::startsWith);
    }

    /** Whether it lies in the system, and yet is a place for the user's own work. */
    public static boolean isUsersInSystem(Path real) {
        if (!isOfSystem(real) || real.getNameCount() < 2 || real.equals(Path.of("/usr/local"))) return false;
        return Stream.of("/opt", "/usr/local/src", "/usr/src", "/usr/home").anyMatch(real::startsWith)
                || (Home.uid() != 0 && Files.isWritable(real));
    }

    /**
     * Blocks while it asks interpreters and the loader. It looks only once, since the workers of one attempt can change
     * what the next would find.
     *
     * @param named what the job names in the system's directories
     * @param written where the job may well write
     * @param secrets what is never shown
     */
    public synchronized JobSoftware find(Collection<Path> named, List<Path> written, List<Path> secrets) {
        if (found == null) found = spec.image().map(this::inImage).orElseGet(() -> search(named, written, secrets));
        return found;
    }

    /** For a step whose words come from a worker. It has its job's software, whatever it names. */
    public synchronized void limitTo(JobSoftware ofJob) {
        Map<String, String> passed = variables.toPass(path -> true);
        ofJob.home().ifPresent(path -> passed.put("HOME", RawPaths.text(path)));
        found = new JobSoftware(ofJob.trees(), ofJob.links(), List.of(), ofJob.home(), passed, true, null, null);
    }

    /** Of this machine's software, such a job has only what {@code --software} names. */
    private JobSoftware inImage(Image image) {
        List<Permission> granted = spec.files().software().stream()
                .map(word -> new Permission(
                        Permission.Kind.SOFTWARE, RawPaths.text(real(RawPaths.resolve(directory, word)))))
                .toList();
        SystemRoot system = inspection.system();
        Optional<Path> shownHome = Optional.of(home).filter(path -> OwnPaths.canShow(RawPaths.text(path)));
        Map<String, String> passed = variables.toPass(path -> true);
        shownHome.ifPresent(path -> passed.put("HOME", RawPaths.text(path)));
        return JobSoftware.of(
                image,
                system.tops(),
                granted,
                shownHome,
                passed,
                isInWorkspace || system.holds(inspection.program().file()),
                spec.otherKind().orElse(null));
    }

    private JobSoftware search(Collection<Path> named, List<Path> written, List<Path> secrets) {
        Search search = new Search();
        List<Path> system = SYSTEM.stream()
                .flatMap(name -> search.follower.follow(Path.of(name)).stream())
                .filter(path -> path.getNameCount() == 1)
                .distinct()
                .toList();
        Path program = inspection.program().file();
        boolean showsProgram = isInWorkspace
                || inspection.program().isInterpreter()
                || isOfSystem(real(program))
                || isApplication(real(program));
        programs().filter(file -> showsProgram || !file.equals(program)).forEach(search::addProgram);
        inspection.binaries().values().forEach(search::addLibraries);
        Installation mpi = inspection.mpi();
        if (mpi != null) Stream.of(mpi.launcher(), mpi.daemon()).forEach(search::addProgram);
        if (inspection.library() != null) search.addProgram(inspection.library());
        variables.searchedDirectories().forEach(search::add);
        named.forEach(search::add);
        spec.files().software().forEach(word -> search.addNamed(RawPaths.resolve(directory, word)));
        Optional<Path> shownHome = Optional.ofNullable(environment.get("HOME"))
                .flatMap(word -> Program.resolve(directory, word))
                .flatMap(search.follower::follow)
                .filter(path -> OwnPaths.canShow(RawPaths.text(path)));
        List<Permission> granted = new ArrayList<>(search.takeUncached(written));
        SoftwareTrees trees = new SoftwareTrees(
                system,
                search.withoutRepeats(system),
                secrets.stream().map(SoftwareFinder::real).toList(),
                root);
        Map<String, String> passed = variables.toPass(path -> isInWorkspace || isShown(trees, real(path)));
        shownHome.ifPresent(path -> passed.put("HOME", RawPaths.text(path)));
        Map<String, String> links = search.linksOutside(trees);
        if (isInWorkspace) {
            links.keySet().forEach(link -> granted.add(new Permission(Permission.Kind.WAY, link)));
            links.keySet().removeIf(link -> link.lastIndexOf('/') > 0);
        }
        if (system.size() + trees.own().size() + links.size() > OwnPaths.MAX_TREES)
            throw Failure.cannot(
                            "cannot show the job's software to other nodes",
                            "it lies in more than " + OwnPaths.MAX_TREES + " places",
                            "name a directory that holds many of them with --software")
                    .exception();
        return new JobSoftware(trees, links, granted, shownHome, passed, showsProgram, null, null);
    }

    private static boolean isShown(SoftwareTrees trees, Path real) {
        return trees.ownShows(real) || trees.isInSystem(real);
    }

    private final class Search {
        final LinkFollower follower = new LinkFollower();
        private final NavigableSet<Path> trees = new TreeSet<>();
        private final Set<Path> looked = new HashSet<>();
        private final Set<Path> chosen = new HashSet<>();

        void addProgram(Path file) {
            addInstalled(file);
            String name = String.valueOf(file.getFileName());
            if (!isOfSystem(real(file)) && Elf.read(OwnSystem.ROOT, file).isPresent())
                addLibraries(Libraries.of(OwnSystem.ROOT, file, inspection.libraryPath()));
            if (name.matches("(python|pypy)[\\d.]*"))
                Python.moduleDirectories(OwnSystem.ROOT, file, environment).forEach(this::add);
            if (name.matches("R|Rscript")) add(home.resolve("R"));
            if (name.equals("julia"))
                Stream.concat(Stream.of(home.resolve(".julia")), variables.entries("JULIA_DEPOT_PATH"))
                        .flatMap(depot -> OF_JULIA_DEPOT.stream().map(depot::resolve))
                        .forEach(this::add);
        }

        void addLibraries(Libraries libraries) {
            libraries.found().values().forEach(this::addInstalled);
            libraries.libc().values().forEach(this::addInstalled);
        }

        /** A virtual environment's Python is a link, and both its ends have a prefix. */
        private void addInstalled(Path file) {
            Path folder = real(Objects.requireNonNull(file.getParent()));
            for (Path each : List.of(folder.resolve(file.getFileName()), real(file))) {
                if (!looked.add(each.getParent())) continue;
                // In the system, settings that are kept from other users stay so.
                prefixes.treesBeside(each).stream()
                        .filter(tree -> !isOfSystem(tree) || !Prefixes.holdsSettings(tree))
                        .forEach(this::add);
            }
            add(file);
        }

        void add(Path path) {
            follower.follow(path)
                    .filter(tree -> !home.startsWith(tree) && !tree.equals(root))
                    .ifPresent(this::keep);
        }

        void addNamed(Path path) {
            follower.follow(path).ifPresent(tree -> {
                chosen.add(tree);
                keep(tree);
            });
        }

        /** A cached tree is a directory that cannot change under the job. So it holds no place that the job writes, and lies in the job's only as an environment. */
        List<Permission> takeUncached(List<Path> written) {
            List<Path> uncached = trees.stream()
                    .filter(tree ->
                            isInWorkspace && (!isOfSystem(tree) || (tree.startsWith(root) && isUsersInSystem(root))))
                    .filter(tree -> !Files.isDirectory(tree)
                            || root.startsWith(tree)
                            || (!Prefixes.isEnvironment(tree)
                                    && written.stream().anyMatch(each -> each.startsWith(tree)))
                            || (tree.startsWith(root)
                                    && !root.equals(home)
                                    && !Prefixes.isEnvironment(tree)
                                    && !chosen.contains(tree)))
                    .toList();
            uncached.forEach(trees::remove);
            return uncached.stream()
                    .map(tree -> new Permission(Permission.Kind.SOFTWARE, RawPaths.text(tree)))
                    .toList();
        }

        private void keep(Path tree) {
            if (OwnPaths.canShow(RawPaths.text(tree))) trees.add(tree);
        }

        List<Path> withoutRepeats(List<Path> system) {
            List<Path> kept = new ArrayList<>();
            SoftwareTrees sofar = new SoftwareTrees(system, kept, List.of(), root);
            for (Path tree : trees) {
                boolean isShownAlready = sofar.ownShows(tree) || (sofar.isInSystem(tree) && isPublic(tree));
                // A tree above the job's directory does not show all that is in that.
                boolean isFirstInDirectory = tree.startsWith(root)
                        && kept.stream().noneMatch(above -> above.startsWith(root) && tree.startsWith(above));
                if (!isShownAlready || isFirstInDirectory) kept.add(tree);
            }
            return kept;
        }

        Map<String, String> linksOutside(SoftwareTrees shown) {
            Map<String, String> links = new TreeMap<>();
            follower.links().forEach((link, target) -> {
                if (!isShown(shown, link) && OwnPaths.canShow(RawPaths.text(link)))
                    links.put(RawPaths.text(link), RawPaths.text(target));
            });
            return links;
        }
    }

    /** Whether every user of this machine may read it. */
    public static boolean isPublic(Path tree) {
        try {
            for (Path at = tree; at != null; at = at.getParent()) {
                if (!Files.getPosixFilePermissions(at).contains(PosixFilePermission.OTHERS_READ)) return false;
            }
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
