package potluck.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.platform.RawPaths;

/** Finds what a job's script, or its arguments, name: other programs, and Python's modules. */
public final class Scripts {
    private static final int MAX_SCRIPT_BYTES = 1 << 16;
    private static final int MAX_WORDS = 500;
    private static final Pattern WORD_BREAK = Pattern.compile("[\\s;&|()<>'\"`=,\\[\\]]+");

    private static final Pattern COMMENT = Pattern.compile("(?m)^\\s*#.*");

    private final SystemRoot system;
    private final Path directory;
    private final Program program;
    private final List<String> arguments;

    Scripts(SystemRoot system, Path directory, Program program, List<String> command) {
        this.system = system;
        this.directory = directory;
        this.program = program;
        this.arguments = command.subList(1, command.size());
    }

    public static boolean isSystems(Path file) {
        return Stream.of("/usr/bin", "/usr/sbin", "/bin", "/sbin").anyMatch(file::startsWith);
    }

    /** The user's own programs that the arguments, or the script among them, mention. */
    List<Path> namedPrograms() {
        return words(text())
                .flatMap(word -> Program.resolve(directory, word).stream())
                .map(Path::normalize)
                .filter(file -> system.isFile(file)
                        && system.isExecutable(file)
                        && !file.equals(program.file().normalize()))
                .filter(file -> !isSystems(file)
                        || Libraries.of(system, file, "").mpiName().isPresent())
                .distinct()
                .toList();
    }

    private Stream<String> words(Stream<String> script) {
        return Stream.concat(arguments.stream(), script)
                .flatMap(text -> Stream.concat(Stream.of(text), WORD_BREAK.splitAsStream(text)))
                .filter(word -> word.length() < 1024 && !word.startsWith("-"))
                .distinct()
                .limit(MAX_WORDS);
    }

    /** {@code named}, and the installed programs that the arguments or a shell script mention. */
    List<Path> commands(List<Path> named, String searchPath) {
        Path interpreter = program.interpreter();
        Stream<String> script = interpreter == null || Program.hasModules(interpreter)
                ? Stream.of()
                : text().map(text -> COMMENT.matcher(text).replaceAll(""));
        Stream<Path> installed = words(script)
                .filter(word -> word.matches("(/.*/)?[A-Za-z][\\w.+-]*"))
                .flatMap(word -> word.startsWith("/")
                        ? Stream.of(RawPaths.of(word)).filter(file -> system.isFile(file) && system.isExecutable(file))
                        : system.find(word, searchPath).stream());
        return Stream.concat(named.stream(), installed).distinct().toList();
    }

    /** The files of which the first may be the script. */
    private Stream<Path> files() {
        Stream<Path> files = program.isInterpreter()
                ? arguments.stream().flatMap(word -> Program.resolve(directory, word).stream())
                : Stream.of(program.file());
        return files.filter(system::isFile);
    }

    Optional<Path> script() {
        if (program.interpreter() == null) return Optional.empty();
        return files().filter(file -> Elf.read(system, file).isEmpty()).findFirst();
    }

    private Stream<String> text() {
        return script().stream().map(this::head);
    }

    private String head(Path file) {
        return new String(system.head(file, MAX_SCRIPT_BYTES), UTF_8);
    }

    boolean usesMpi4py(List<Path> modules) {
        return pythonSays(modules, text -> text.contains("mpi4py"));
    }

    boolean spawnsWithMpi4py(List<Path> modules) {
        return pythonSays(modules, text -> text.contains(".Spawn") || text.contains("MPIPoolExecutor"));
    }

    private boolean pythonSays(List<Path> modules, Predicate<String> sign) {
        return program.isPython()
                && Stream.of(
                                arguments.stream(),
                                text(),
                                modules.stream().filter(system::isFile).map(this::head))
                        .flatMap(texts -> texts)
                        .anyMatch(sign);
    }

    /** The modules and packages beside a Python script, which it can import. */
    List<Path> pythonModules() {
        if (!program.isPython()) return List.of();
        return files()
                .findFirst()
                .map(script -> script.normalize().getParent())
                .or(() -> Optional.of(directory).filter(here -> arguments.contains("-m") || arguments.contains("-c")))
                .filter(folder -> !isSystems(folder))
                .map(system::list)
                .orElse(List.of())
                .stream()
                .filter(entry -> (entry.toString().endsWith(".py") && system.isFile(entry))
                        || system.exists(entry.resolve("__init__.py")))
                .toList();
    }
}
