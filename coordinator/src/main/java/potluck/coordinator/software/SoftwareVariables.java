package potluck.coordinator.software;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.variables.VariableFilter;
import potluck.mpi.Program;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;

/** The variables by which software is found and set up. */
public final class SoftwareVariables {
    /** Each is a list of directories, which are shown too. */
    private static final List<String> SEARCH_PATHS = List.of(
            "LD_LIBRARY_PATH",
            "LD_PRELOAD",
            "PYTHONPATH",
            "R_LIBS",
            "R_LIBS_USER",
            "R_LIBS_SITE",
            "PERL5LIB",
            "GEM_HOME",
            "GEM_PATH",
            "NODE_PATH",
            "CLASSPATH",
            "JULIA_PROJECT",
            "WM_PROJECT_DIR",
            "FOAM_USER_LIBBIN",
            "LAMMPS_POTENTIALS",
            "GMXDATA",
            "MODULEPATH");

    private static final Pattern SETTING = Pattern.compile(
            "PATH|(PYTHON|PYENV_|R_|JULIA_|WM_|FOAM_|HDF5_).*|CONDA_(PREFIX|DEFAULT_ENV)|VIRTUAL_ENV|\\w+_NUM_THREADS");

    private static final Pattern SET_BY_MODULE =
            Pattern.compile("(?m)^\\s*(?:setenv|pushenv|(?:pre|ap)pend[-_]path)[\\s(\"']+(\\w+)");

    private final Map<String, String> environment;
    private final Path directory;

    SoftwareVariables(Map<String, String> environment, Path directory) {
        this.environment = environment;
        this.directory = directory;
    }

    /** Whether its value is good only on a worker that sees this machine's software. */
    public static boolean isSearchPath(String name) {
        return name.equals("PATH") || SEARCH_PATHS.contains(name);
    }

    /** Whether it leads to this machine's software, which a job in an image does not have. */
    public static boolean findsSoftware(String name) {
        return isSearchPath(name) || name.matches("PYTHONHOME|(PYENV|CONDA|WM|FOAM)_.*|VIRTUAL_ENV");
    }

    Stream<Path> entries(String name) {
        return Arrays.stream(environment.getOrDefault(name, "").split(":"))
                .flatMap(entry -> Program.resolve(directory, entry).stream());
    }

    Stream<Path> searchedDirectories() {
        return Stream.concat(SEARCH_PATHS.stream(), setByModules()).flatMap(this::entries);
    }

    /** Environment Modules and Lmod both list the files of the loaded modules in this variable. */
    private Stream<String> setByModules() {
        return entries("_LMFILES_")
                .flatMap(file -> SET_BY_MODULE.matcher(SystemFiles.read(file)).results())
                .map(found -> found.group(1))
                .filter(name -> !name.equals("PATH")
                        && environment.getOrDefault(name, "").startsWith("/"))
                .filter(name -> VariableFilter.mayTravel(name, environment.getOrDefault(name, "")))
                .distinct();
    }

    /** Besides the settings, a variable belongs to the software if its value is the path of something that {@code isShown}. */
    Map<String, String> toPass(Predicate<Path> isShown) {
        Map<String, String> passed = new TreeMap<>();
        environment.forEach((name, value) -> {
            if (!VariableFilter.mayTravel(name, value)) return;
            if (SEARCH_PATHS.contains(name)) passed.put(name, withWholePaths(value));
            else if (SETTING.matcher(name).matches()
                    || (value.startsWith("/") && entries(name).allMatch(isShown))) passed.put(name, value);
        });
        return passed;
    }

    /** A worker may have its copy of the current directory at another path. */
    private String withWholePaths(String list) {
        return Arrays.stream(list.split(":", -1))
                .map(entry -> Program.resolve(directory, entry)
                        .filter(Files::exists)
                        .map(Path::normalize)
                        .map(path -> path.equals(directory) ? "." : RawPaths.text(path))
                        .orElse(entry))
                .collect(Collectors.joining(":"));
    }
}
