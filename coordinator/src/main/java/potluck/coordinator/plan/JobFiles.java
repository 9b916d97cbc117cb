package potluck.coordinator.plan;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.software.JobSoftware;
import potluck.core.Failure;
import potluck.core.workspace.Names;
import potluck.mpi.Inspection;
import potluck.mpi.MpiRuntime;
import potluck.mpi.Program;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.protocol.job.Word;
import potluck.protocol.spec.JobSpec;
import potluck.share.Share;
import potluck.share.content.Item;

/** The files that travel as copies, for workers that lack the user's own or its software, and where such a worker finds each. */
public final class JobFiles {
    static final String WORK = Share.WORK;
    public static final String PROGRAM = "program";
    public static final String RUNTIME = "runtime";
    static final String LIBC = "libc";
    static final String SCRIPT = "script";

    private static final int MAX_PATH = 4096;

    private final Inspection inspection;
    private final Path directory;
    private final boolean isInWorkspace;

    private final @Nullable Path script;
    private final Map<String, Item> work = new TreeMap<>();
    private final Map<String, Item> beside = new TreeMap<>();

    // Files and directories from outside the current directory, with their paths under the job's root.
    private final Map<Path, String> moved = new LinkedHashMap<>();

    private final List<String> stayBehind = new ArrayList<>();
    private final List<String> stores = new ArrayList<>();
    // Why an input cannot be among the copies.
    private @Nullable Failure clash;

    JobFiles(JobRequest request, Inspection inspection) {
        JobSpec spec = request.spec();
        this.inspection = inspection;
        directory = request.origin().directory();
        isInWorkspace = !spec.files().isCopies();

        script = request.role() == JobRequest.Role.SCRIPT_ANYWHERE ? request.script() : null;
        spec.files().inputs().forEach(this::addInput);
        List<Program> programs = Stream.concat(Stream.of(inspection.program()), inspection.others().stream())
                .toList();
        for (Program program : programs) {
            // A program may look for files beside itself, so it keeps its place. A binary with no inputs runs straight
            // from the cache.
            if (program.elf() == null
                    || (!program.isInterpreter() && (!spec.files().inputs().isEmpty() || programs.size() > 1)))
                addNear(program.file());
            else if (!program.isInterpreter()) addBeside(program.file());
        }
        inspection.pythonModules().forEach(this::addNear);
        inspection.binaries().keySet().stream()
                .filter(file -> programs.stream().noneMatch(program -> file.equals(program.file())))
                .forEach(this::addNear);
        request.arguments().stream()
                .flatMap(argument -> pathsIn(argument).stream())
                .distinct()
                .forEach(this::addNamed);
    }

    /** An argument may be a path, or end in one, as {@code --file=data.txt} does. */
    static List<String> pathsIn(String argument) {
        if (argument.length() > MAX_PATH) return List.of();
        return argument.contains("=")
                ? List.of(argument, argument.substring(argument.indexOf('=') + 1))
                : List.of(argument);
    }

    private Optional<String> beneath(Path path) {
        Path normal = path.normalize();
        // The shell's $PWD may lead here through a link.
        for (Path above = normal; above != null && !normal.startsWith(directory); above = above.getParent()) {
            if (isSame(above, directory)) return Optional.of(RawPaths.text(above.relativize(normal)));
        }
        return normal.startsWith(directory)
                ? Optional.of(RawPaths.text(directory.relativize(normal)))
                : Optional.empty();
    }

    private void addInput(String word) {
        Path path = Program.resolve(directory, word)
                .filter(each -> Files.exists(each, LinkOption.NOFOLLOW_LINKS))
                .orElseThrow(() -> Failure.usage(
                                "cannot send --input " + word,
                                "there is no such file or directory",
                                "check the path, which starts from " + directory)
                        .exception());
        Optional<String> relative = beneath(path);
        if (relative.filter(String::isEmpty).isPresent()) {
            for (Path entry : SystemFiles.list(directory)) {
                String name = RawPaths.text(entry.getFileName());
                if (Names.isStore(name)) stores.add(name);
                else work.put(name, new Item(name, entry));
            }
        } else if (relative.isPresent()) {
            work.put(relative.get(), new Item(relative.get(), path));

        } else {
            String name = Optional.ofNullable(path.normalize().getFileName())
                    .map(RawPaths::text)
                    .orElse("");
            if (name.isEmpty()
                    || Files.exists(RawPaths.resolve(directory, name))
                    || moved.containsValue(WORK + "/" + name)) {
                clash = Failure.usage(
                        "cannot send --input " + word,
                        "it is outside the current directory, so it would arrive as '" + name
                                + "', and that name is taken",
                        "link to it from the current directory under another name, and send the link");
                return;
            }
            work.put(name, new Item(name, path));
            moved.put(path.normalize(), WORK + "/" + name);
        }
    }

    private void addNear(Path path) {
        if (inspection.system().holds(path)) return;
        beneath(path).ifPresentOrElse(relative -> work.put(relative, new Item(relative, path)), () -> addBeside(path));
    }

    private void addBeside(Path path) {
        if (moved.containsKey(path.normalize()) || inspection.system().holds(path)) return;
        String name = RawPaths.text(path.getFileName());
        // Two of a job's programs may have one name.
        String place = (beside.containsKey("bin/" + name) ? "bin" + beside.size() : "bin") + "/" + name;
        beside.put(place, new Item(place, path));
        moved.put(path.normalize(), PROGRAM + "/" + place);
    }

    private void addNamed(String word) {
        Optional<Path> path = Program.resolve(directory, word);
        if (path.isEmpty() || inspection.system().holds(path.get())) return;
        Optional<String> relative = beneath(path.get());

        if (relative.isPresent() && Files.isRegularFile(path.get())) {
            work.put(relative.get(), new Item(relative.get(), path.get()));
            return;
        }
        boolean travels = relative.map(this::isInWork).orElse(false)
                || movedPlace(path.get()).isPresent();
        if (Files.exists(path.get()) && !travels && !path.get().startsWith("/dev")) stayBehind.add(word);
        // A rank that writes to out/result.txt needs out/ to exist.
        relative.filter(place -> !travels)
                .map(RawPaths::of)
                .map(place -> Files.isDirectory(path.get()) ? place : place.getParent())
                .filter(place -> !place.toString().isEmpty() && Files.isDirectory(directory.resolve(place)))
                .map(RawPaths::text)
                .ifPresent(place -> work.putIfAbsent(place + "/", Item.directory(place)));
    }

    private boolean isInWork(String relative) {
        for (Path above = RawPaths.of(relative); above != null; above = above.getParent()) {
            if (work.containsKey(RawPaths.text(above))) return true;
        }
        return false;
    }

    private static boolean isInStore(String relative) {
        return Stream.of(relative.split("/")).anyMatch(Names::isStore);
    }

    private Optional<String> movedPlace(Path path) {
        Path normal = path.normalize();
        return moved.entrySet().stream()
                .filter(each -> normal.startsWith(each.getKey()))
                .map(each -> RawPaths.text(
                        RawPaths.of(each.getValue()).resolve(each.getKey().relativize(normal))))
                .findFirst();
    }

    /** Arguments that name something on this machine that does not travel. */
    public List<String> stayBehind() {
        return stayBehind;
    }

    /** The stores of secrets that {@code --input .} leaves out of the current directory itself. */
    Stream<String> withheld() {
        return stores.stream().filter(name -> !work.containsKey(name));
    }

    /** Whether workers get a copy of that path in the current directory. */
    public boolean travels(String relative) {
        return isInWork(relative);
    }

    /** Where a program is on a worker, under the job's root. */
    String placeOf(Program program) {
        Path file = program.file();
        return movedPlace(file).orElseGet(() -> WORK + "/" + beneath(file).orElseThrow());
    }

    /** {@code argument} for a worker. A path that would lead astray there is mended. */
    Word remoteWord(String argument) {
        for (String word : pathsIn(argument)) {
            Optional<Path> path = Program.resolve(directory, word);
            if (path.isEmpty() || !(word.startsWith("/") || word.matches("(?s)(.*/)?\\.\\.(/.*)?"))) continue;
            Optional<String> place = beneath(path.get())
                    .filter(relative -> !directory.equals(directory.getRoot()) || isInWork(relative))
                    .filter(relative ->
                            Files.exists(Objects.requireNonNullElse(path.get().getParent(), directory)))
                    .map(relative -> WORK + "/" + relative)
                    .or(() -> movedPlace(path.get()));
            if (place.isPresent()) {
                String before = argument.substring(0, argument.length() - word.length());
                return Word.of(before).then(Word.inJob(place.get()));
            }
        }
        return Word.of(argument);
    }

    public List<Item> workItems() {
        if (clash != null) throw clash.exception();
        // What lies within a directory that travels is not listed again, unless that would leave it out.
        return work.entrySet().stream()
                .filter(each -> isInStore(each.getKey())
                        || !isInWork(
                                Optional.ofNullable(RawPaths.of(each.getKey()).getParent())
                                        .map(RawPaths::text)
                                        .orElse("")))
                .filter(each -> !each.getKey().endsWith("/") || !isInWork(each.getKey()))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** For a job whose workers all see this machine's software, and so need no copy of that. */
    List<Item> programItems(JobSoftware software, Preloads preloads) {
        Stream<Item> own = beside.values().stream()
                .filter(item -> !isInWorkspace
                        && !(software.showsProgram()
                                && inspection.program().file().equals(item.source())));
        return Stream.concat(own, potlucksOwn(preloads)).toList();
    }

    private Stream<Item> potlucksOwn(Preloads preloads) {
        return Stream.concat(
                preloads.files().entrySet().stream().map(library -> new Item(library.getKey(), library.getValue())),
                Stream.ofNullable(script).map(file -> new Item(SCRIPT, file)));
    }

    /** The program, and those of its libraries that the MPI's runtime does not bring. */
    List<Item> programItems(Optional<MpiRuntime> runtime, Preloads preloads) {
        Map<String, Item> items = new TreeMap<>(beside);
        Map<String, Path> brought = runtime.map(MpiRuntime::files).orElse(Map.of());
        inspection
                .binaries()
                .values()
                .forEach(libraries -> libraries.found().forEach((name, file) -> {
                    boolean there = Stream.of("lib/", MpiRuntime.RDMA_DIRECTORY + "/")
                            .map(folder -> brought.get(folder + name))
                            .anyMatch(other -> other != null && isSame(other, file));
                    if (!there) items.put("lib/" + name, new Item("lib/" + name, file));
                }));
        potlucksOwn(preloads).forEach(item -> items.put(item.path(), item));
        return List.copyOf(items.values());
    }

    private static boolean isSame(Path one, Path other) {
        try {
            return Files.isSameFile(one, other);
        } catch (IOException e) {
            return false;
        }
    }
}
