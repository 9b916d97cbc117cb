package potluck.mpi;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;

/** Asks a Python interpreter about its modules. */
public final class Python {
    private static final String FIND_MODULE =
            "import importlib.util as u; s = u.find_spec('mpi4py') and u.find_spec('mpi4py.MPI'); print(s.origin if s else '')";
    // Setuptools keeps the directories of packages that are installed for editing in modules of its own.
    private static final String LIST_DIRECTORIES =
            "import sys; print(*[*sys.path, *[p for n, m in sys.modules.items() if n.startswith('__editable__') for p in getattr(m, 'MAPPING', {}).values()]], sep='\\n')";
    private static final Memo<Optional<Path>> MODULES = new Memo<>();

    private Python() {}

    /** The compiled part of mpi4py, which is linked to an MPI library. */
    public static Optional<Path> mpiModule(SystemRoot system, Path interpreter, Map<String, String> environment) {
        Map<String, String> relevant = relevant(environment);
        return MODULES.get(
                system,
                interpreter,
                relevant,
                module -> module.filter(system::exists).isPresent(),
                () -> {
                    Commands.Result result =
                            system.run(List.of(RawPaths.text(interpreter), "-c", FIND_MODULE), relevant);
                    return result.output()
                            .lines()
                            .reduce((earlier, last) -> last)
                            .filter(line -> result.succeeded() && line.startsWith("/"))
                            .map(RawPaths::of);
                });
    }

    /** Where it looks for modules. That changes with what is installed, so it is asked each time. */
    public static List<Path> moduleDirectories(SystemRoot system, Path interpreter, Map<String, String> environment) {
        Map<String, String> relevant = relevant(environment);
        // The caller reads this itself, since only it knows where relative entries begin.
        relevant.remove("PYTHONPATH");
        return system.run(List.of(RawPaths.text(interpreter), "-c", LIST_DIRECTORIES), relevant)
                .output()
                .lines()
                .filter(line -> line.startsWith("/"))
                .map(RawPaths::of)
                .toList();
    }

    private static Map<String, String> relevant(Map<String, String> environment) {
        Map<String, String> relevant = new TreeMap<>(environment);
        relevant.keySet().removeIf(name -> !name.matches("PYTHON.*|HOME|PATH|PYENV.*|MPI4PY.*|LD_LIBRARY_PATH"));
        return relevant;
    }
}
