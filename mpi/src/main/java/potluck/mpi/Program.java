package potluck.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Text;
import potluck.platform.RawPaths;

/**
 * The program of a job, as the submitter finds it.
 *
 * @param word what to execute here, which the program sees as its own name
 * @param elf null for a script
 * @param interpreter the program itself if it is one, or the one that its first line names
 */
public record Program(
        String word, Path file, @Nullable Elf elf, @Nullable Path interpreter) {
    private static final Pattern WITH_MODULES =
            Pattern.compile("(python|pypy|perl|ruby|lua|tclsh|php)[\\d.]*|Rscript|R|java|julia|node|octave");
    private static final Pattern INTERPRETER = Pattern.compile(WITH_MODULES + "|(ba|da|z|k|c|tc|fi)?sh|[gm]?awk");

    /** A bare name is looked up in {@code directory}, then in {@code searchPath}. */
    public static Program find(SystemRoot system, String name, Path directory, String searchPath) {
        Path here =
                resolve(directory, name).orElseThrow(() -> notFound(name, "that is not a name that a file can have"));
        if (name.contains("/")) return checked(system, name, name, here, searchPath);
        Optional<Path> onPath = system.find(name, searchPath);
        if ((system.isFile(here) && system.isExecutable(here)) || (onPath.isEmpty() && system.exists(here))) {
            return checked(system, name, "./" + name, here, searchPath);
        }
        Path file = onPath.orElseThrow(() -> notFound(name, "it is neither in " + directory + " nor in PATH"));
        return checked(system, name, RawPaths.text(file), file, searchPath);
    }

    /** Empty if {@code word} cannot be a path. */
    public static Optional<Path> resolve(Path directory, String word) {
        try {
            return word.isEmpty() ? Optional.empty() : Optional.of(RawPaths.resolve(directory, word));
        } catch (InvalidPathException e) {
            return Optional.empty();
        }
    }

    private static Program checked(SystemRoot system, String name, String word, Path file, String searchPath) {
        if (!system.exists(file))
            throw notFound(name, "there is no such file in " + system.real(Objects.requireNonNull(file.getParent())));
        if (!system.isFile(file))
            throw cannotRun(
                    name,
                    system.isDirectory(file) ? "it is a directory" : "it is not a regular file",
                    "name a program");
        boolean isReadable = system.holds(system.real(file)) || Files.isReadable(file);
        // Made executable, it would be read by the shell.
        if (name.endsWith(".py") && isReadable && !new String(system.head(file, 2), UTF_8).equals("#!"))
            throw cannotRun(
                    name,
                    "it has no #! line that names its Python",
                    "name it yourself, as in: potluck run -n 4 python3 " + Text.shellWord(name));
        if (!system.isExecutable(file)) {
            boolean source = SourceFile.hasNameOfOne(name);
            throw cannotRun(
                    name,
                    source ? "it is source code" : "it is not executable",
                    source
                            ? "name the program that is built from it; or leave out --build, and potluck compiles this one file"
                            : "run: chmod +x " + Text.shellWord(name));
        }
        if (!isReadable)
            throw cannotRun(
                    name,
                    "it cannot be read, so it cannot be sent to other nodes",
                    "run: chmod +r " + Text.shellWord(name));
        Optional<Elf> elf = Elf.read(system, file);
        if (elf.isEmpty()) return new Program(word, file, null, interpreterOf(system, name, file, searchPath));
        return new Program(
                word,
                file,
                elf.get(),
                INTERPRETER.matcher(file.getFileName().toString()).matches() ? file : null);
    }

    private static Path interpreterOf(SystemRoot system, String name, Path script, String searchPath) {
        String head = new String(system.head(script, 256), UTF_8);
        if (head.startsWith("\uFEFF"))
            throw cannotRun(
                    name,
                    "it begins with a byte-order mark, which some Windows editors add",
                    "run: sed -i '1s/^\\xef\\xbb\\xbf//' " + Text.shellWord(name));
        if (!head.startsWith("#!")) {
            if (head.contains("\0"))
                throw cannotRun(name, "it is not a program for Linux", "compile it on this machine");
            return Path.of("/bin/sh");
        }
        String line = head.substring(2).split("[\n\0]", 2)[0];
        if (line.endsWith("\r"))
            throw cannotRun(
                    name,
                    "its first line ends in a carriage return, as on Windows",
                    "run: sed -i 's/\\r$//' " + Text.shellWord(name));
        List<String> words = List.of(line.strip().split("\\s+"));
        Optional<String> viaEnv = words.stream()
                .skip(1)
                .filter(word -> words.get(0).endsWith("/env") && !word.matches("-.*|.*=.*"))
                .findFirst();
        Optional<Path> interpreter = viaEnv.isPresent()
                ? system.find(viaEnv.get(), searchPath)
                : Optional.of(Path.of(words.get(0))).filter(system::isExecutable);
        return interpreter.orElseThrow(() -> cannotRun(
                name,
                "its interpreter " + viaEnv.orElse(words.get(0)) + " was not found",
                "install it, or mend the script's first line"));
    }

    private static FailureException notFound(String name, String cause) {
        return new Failure(
                        "cannot find the program " + name,
                        cause,
                        "check its name, and that it has been compiled",
                        ExitStatus.NOT_FOUND)
                .exception();
    }

    static FailureException cannotRun(String name, String cause, String remedy) {
        return new Failure("cannot run " + name, cause, remedy, ExitStatus.NOT_EXECUTABLE).exception();
    }

    /** Whether it is an interpreter whose version and modules decide what a script computes. */
    public static boolean hasModules(Path file) {
        return WITH_MODULES.matcher(String.valueOf(file.getFileName())).matches();
    }

    /** An interpreter needs its own library of modules, so a copy of its one file is of no use. */
    public boolean isInterpreter() {
        return elf != null && interpreter != null;
    }

    /** A script that a package installed. It may need the package's other files. */
    public boolean isInstalledScript() {
        return elf == null && Scripts.isSystems(file);
    }

    public boolean isPython() {
        return interpreter != null && interpreter.getFileName().toString().startsWith("python");
    }
}
