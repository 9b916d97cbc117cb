package potluck.mpi;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;

/** A program that is given as one file of C, C++ or Fortran, and how to compile it. */
public final class SourceFile {
    private static final int MOST_READ_BYTES = 16 << 20;
    private static final Pattern OPENMP = Pattern.compile(
            "(?im)^[ \\t]*(#[ \\t]*pragma[ \\t]+omp|[!c*]\\$omp)\\b|\\(\\s*\"?omp\\s+\\w|<omp\\.h>|\\bomp_lib\\b");
    private static final Pattern MPI = Pattern.compile("(?i)\\bmpif?\\.h\\b|\\buse[ \\t]+mpi");

    private enum Language {
        C("c", List.of("mpicc"), "cc", "gcc"),
        CXX("cc|cpp|cxx|c\\+\\+|C", List.of("mpicxx", "mpic++"), "c++", "g++"),
        FORTRAN("f(90|95|03|08|or)?|F(90|95|03|08|OR)?", List.of("mpifort", "mpif90"), "gfortran", "gfortran");

        private final String endings;

        @SuppressWarnings("ImmutableEnumChecker")
        private final List<String> wrappers;

        private final String plain;
        private final String debianPackage;

        Language(String endings, List<String> wrappers, String plain, String debianPackage) {
            this.endings = endings;
            this.wrappers = wrappers;
            this.plain = plain;
            this.debianPackage = debianPackage;
        }

        static Optional<Language> of(String name) {
            return Stream.of(values())
                    .filter(each -> name.matches("(?s).*[^/]\\.(" + each.endings + ")"))
                    .findFirst();
        }
    }

    private final String name;
    private final Language language;
    private final String text;

    private SourceFile(String name, Language language, String text) {
        this.name = name;
        this.language = language;
        this.text = text;
    }

    static boolean hasNameOfOne(String name) {
        return Language.of(name).isPresent();
    }

    /** Its mode says nothing, since every file of a Windows drive is executable. */
    public static Optional<SourceFile> find(SystemRoot system, String name, Path directory) {
        Language language = Language.of(name).orElse(null);
        Path file = Program.resolve(directory, name).orElse(directory);
        if (language == null || !system.isFile(file) || Elf.read(system, file).isPresent()) return Optional.empty();
        String text = system.text(file, MOST_READ_BYTES);
        if (text.startsWith("\u00ff\u00fe") || text.startsWith("\u00fe\u00ff"))
            throw Program.cannotRun(
                    name, "it is saved as UTF-16, which compilers cannot read", "save it again, as UTF-8");
        return text.startsWith("#!") ? Optional.empty() : Optional.of(new SourceFile(name, language, text));
    }

    public Path in(Path directory) {
        return RawPaths.resolve(directory, name);
    }

    /** That of its file, without the directory and the ending. */
    public String programName() {
        return name.substring(name.lastIndexOf('/') + 1, name.lastIndexOf('.'));
    }

    /** {@code chosen} is the value of {@code --mpi}. */
    public Path compiler(SystemRoot system, Path directory, Map<String, String> environment, @Nullable String chosen) {
        String searchPath = environment.getOrDefault("PATH", Commands.SYSTEM_PATH);
        if (chosen != null)
            return compilerOf(
                    system,
                    new Inspector(system, directory, environment)
                            .installationsAt(chosen)
                            .get(0));
        boolean usesMpi = MPI.matcher(text).find();
        return Stream.concat(language.wrappers.stream(), usesMpi ? Stream.of() : Stream.of(language.plain))
                .flatMap(each -> system.find(each, searchPath).stream())
                .findFirst()
                .orElseThrow(() -> Program.cannotRun(
                        name,
                        "it must be compiled, and there is no " + (usesMpi ? language.wrappers.get(0) : language.plain)
                                + " in PATH",
                        "install a compiler here: sudo apt install " + language.debianPackage
                                + (usesMpi ? " libopenmpi-dev" : "")));
    }

    /** An MPI's wrappers are installed for languages whose compilers are not. */
    public boolean canCompile(
            SystemRoot system, Path directory, Map<String, String> environment, @Nullable String chosen) {
        Path compiler = compiler(system, directory, environment, chosen);
        return !Scripts.isSystems(compiler)
                || system.find(language.plain, environment.getOrDefault("PATH", Commands.SYSTEM_PATH))
                        .isPresent();
    }

    private Path compilerOf(SystemRoot system, Installation mpi) {
        // Debian keeps both kinds in one directory.
        String kind = mpi.family().lineage == Lineage.MPICH ? ".mpich" : ".openmpi";
        return language.wrappers.stream()
                .flatMap(wrapper -> Stream.of(wrapper + kind, wrapper))
                .map(mpi.bin()::resolve)
                .filter(system::isExecutable)
                .findFirst()
                .orElseThrow(() -> Program.cannotRun(
                        name,
                        "it must be compiled, and there is no " + language.wrappers.get(0) + " in " + mpi.bin(),
                        "install that MPI's compilers, or leave out --mpi"));
    }

    public boolean usesOpenMp() {
        return OPENMP.matcher(text).find();
    }

    /** Whether a file of the user's that it includes does. */
    public static boolean usesOpenMp(Path included) {
        return OPENMP.matcher(OwnSystem.ROOT.text(included, MOST_READ_BYTES)).find();
    }

    /** The compiler's arguments that decide what the program is. */
    public List<String> arguments(boolean withOpenMp) {
        List<String> words = new ArrayList<>(List.of("-O2", "-g"));
        if (withOpenMp) words.add("-fopenmp");
        words.add(name.startsWith("-") || name.startsWith("@") ? "./" + name : name);
        if (language == Language.C) words.add("-lm");
        return words;
    }

    /** Those to add for {@code arch} to compute as the other kind does, where the language leaves that open. */
    public List<String> toMatchOtherKind(String arch) {
        boolean isArm = arch.equals("aarch64");
        List<String> words = new ArrayList<>(isArm ? List.of("-ffp-contract=off") : List.of());
        if (language != Language.FORTRAN) words.add(isArm ? "-fsigned-char" : "-funsigned-char");
        return words;
    }

    /** Those to add for the compiler to write {@code output}, and nothing outside {@code directory}. */
    public List<String> toWrite(String directory, String output) {
        return language == Language.FORTRAN ? List.of("-J", directory, "-o", output) : List.of("-o", output);
    }

    /** Those to add for it only to list what it reads, as a rule of {@code make} in {@code list}. */
    public List<String> toListInputs(String directory, String list) {
        return language == Language.FORTRAN
                ? List.of("-cpp", "-J", directory, "-M", "-MF", list)
                : List.of("-M", "-MF", list);
    }
}
