package potluck.mpi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;

/** Works out which MPI a job needs, from the libraries of the program and of the programs that it names. */
public final class Inspector {
    private static final int SCAN_CHUNK = 1 << 16;
    private static final int MAX_SCANNED_BYTES = 1 << 28;
    private static final Memo<Set<String>> TRACES = new Memo<>();
    private static final String OPEN_MPI_TRACE = "ompi_mpi_comm_world";
    private static final String MPICH_TRACE = "MPIR_CVAR_";
    private static final String ANY_MPI_TRACE = "MPI_Init";
    // The variable in which Hydra gives a rank its connection.
    private static final String HYDRA_CLIENT_TRACE = "PMI_FD";
    // In C, and in Fortran. The names of the other calls that write begin with these.
    private static final Set<String> MPI_IO_WRITES =
            Set.of("MPI_File_write", "MPI_File_iwrite", "mpi_file_write", "mpi_file_iwrite");

    private static final Set<String> SPAWNS = Set.of("MPI_Comm_spawn", "mpi_comm_spawn");

    private final SystemRoot system;
    private final Path directory;
    private final Map<String, String> environment;
    private final String searchPath;

    public Inspector(SystemRoot system, Path directory, Map<String, String> environment) {
        this.system = system;
        this.directory = directory;
        this.environment = environment;
        this.searchPath = environment.getOrDefault("PATH", Commands.SYSTEM_PATH);
    }

    /** {@code chosen} is the value of {@code --mpi}. */
    public Inspection inspect(List<String> command, @Nullable String chosen) {
        Program program = Program.find(system, command.get(0), directory, searchPath);
        Scripts scripts = new Scripts(system, directory, program, command);
        List<Installation> offered = chosen == null ? List.of() : installationsAt(chosen);
        String libraryPath = libraryPath(offered.stream().flatMap(mpi -> mpi.libraryDirectories(system).stream()));

        Map<Path, Libraries> binaries = new LinkedHashMap<>();
        if (program.elf() != null && !program.isInterpreter())
            binaries.put(program.file(), Libraries.of(system, program.file(), libraryPath));
        boolean linked = binaries.values().stream()
                .anyMatch(libraries -> libraries.mpiName().isPresent());
        List<Path> named = linked ? List.of() : scripts.namedPrograms();
        for (Path file : named) {
            if (Elf.read(system, file).isPresent()) binaries.put(file, Libraries.of(system, file, libraryPath));
        }
        List<Path> modules = scripts.pythonModules();
        Optional<Libraries> python = scripts.usesMpi4py(modules)
                ? Python.mpiModule(system, Objects.requireNonNull(program.interpreter()), environment)
                        .map(module -> Libraries.of(system, module, libraryPath))
                : Optional.empty();
        Optional<Libraries> user = Stream.concat(binaries.values().stream(), python.stream())
                .filter(each -> each.mpiName().isPresent())
                .findFirst();

        Installation mpi;
        Path library = null;
        if (user.isPresent()) {
            String name = user.get().mpiName().orElseThrow();
            library = user.get().found().get(name);
            Lineage lineage = Lineage.of(name, user.get().found().keySet()).orElseThrow();
            if (library == null) throw noMpi(program, "it needs " + name + ", which was not found", lineage);
            if (lineage == Lineage.MPICH && speaksOnlyPmix(library, user.get())) throw builtForPmix(program, library);
            mpi = choose(program, lineage, library, offered);
        } else {
            mpi = chooseWithoutLibrary(program, offered, program.interpreter() != null || !named.isEmpty());
            if (mpi != null) library = mpi.library(system).orElse(null);
        }
        Libraries own = binaries.getOrDefault(program.file(), Libraries.NONE);
        if (!own.missing().isEmpty()) {
            throw Program.cannotRun(
                    program.word(),
                    "it needs " + String.join(", ", own.missing()) + ", which cannot be found",
                    "install that, or add its directory to LD_LIBRARY_PATH");
        }
        return new Inspection(
                system,
                program,
                List.of(),
                binaries,
                mpi,
                library,
                python.flatMap(Libraries::mpiName).orElse(null),
                libraryPath,
                modules,
                linked ? List.of() : scripts.commands(named, searchPath),
                scripts.script(),
                calls(binaries, MPI_IO_WRITES),
                calls(binaries, SPAWNS) || (python.isPresent() && scripts.spawnsWithMpi4py(modules)));
    }

    /** For a program that runs only on this machine, so that nothing about it matters but that it is there. */
    public Inspection glance(String name) {
        return new Inspection(
                system,
                Program.find(system, name, directory, searchPath),
                List.of(),
                Map.of(),
                null,
                null,
                null,
                environment.getOrDefault("LD_LIBRARY_PATH", ""),
                List.of(),
                List.of(),
                Optional.empty(),
                false,
                false);
    }

    /** Relative entries mean the user's directory, which is not the agent's. */
    private String libraryPath(Stream<Path> first) {
        Stream<Path> own = Arrays.stream(
                        environment.getOrDefault("LD_LIBRARY_PATH", "").split(":"))
                .flatMap(entry -> Program.resolve(directory, entry).stream());
        return Stream.concat(first, own).map(RawPaths::text).distinct().collect(Collectors.joining(":"));
    }

    List<Installation> installationsAt(String chosen) {
        Path path = Program.resolve(directory, chosen).orElse(directory);
        List<Installation> found = system.isFile(path)
                ? Installation.in(
                                system, Objects.requireNonNull(system.real(path).getParent()), environment)
                        .stream()
                        .filter(mpi -> mpi.isStartedBy(system, path))
                        .toList()
                : Stream.of(path.resolve("bin"), path)
                        .flatMap(bin -> Installation.in(system, bin, environment).stream())
                        .toList();
        if (found.isEmpty()) {
            throw Failure.cannot(
                            "there is no MPI in " + chosen,
                            system.exists(path)
                                    ? "it has no bin/mpiexec that potluck knows"
                                    : "there is no such directory",
                            "give --mpi the directory that holds the MPI's bin and lib, or leave it out")
                    .exception();
        }
        return found;
    }

    private Installation choose(Program program, Lineage lineage, @Nullable Path library, List<Installation> offered) {
        Optional<Installation> owner =
                Optional.ofNullable(library).flatMap(file -> Installation.owning(system, file, lineage, environment));
        if (offered.isEmpty()) {
            return owner.or(() -> Installation.firstOf(lineage, Installation.onPath(system, environment)))
                    .orElseThrow(() -> noMpi(
                            program,
                            "it is built with " + lineage.title + ", and no mpiexec of that kind was found",
                            lineage));
        }
        // Open MPI's launcher and library must be of one major version; MPICH's family all speak one protocol.
        return Installation.firstOf(lineage, offered)
                .filter(mpi -> lineage == Lineage.MPICH
                        || owner.isEmpty()
                        || owner.get().family() == mpi.family())
                .orElseThrow(() -> Failure.cannot(
                                "--mpi does not fit " + program.word(),
                                "it is built with "
                                        + owner.map(Installation::describe).orElse(lineage.title) + "; under "
                                        + offered.get(0).describe() + " every rank would be rank 0 of 1",
                                "leave out --mpi, or compile the program with that MPI's mpicc")
                        .exception());
    }

    /** A static program shows its MPI only in its bytes, and a script may go on to start any program. */
    private @Nullable Installation chooseWithoutLibrary(
            Program program, List<Installation> offered, boolean mayStartOthers) {
        Set<String> traces = program.interpreter() == null ? tracesIn(program.file()) : Set.of();
        if (traces.contains(OPEN_MPI_TRACE)) return choose(program, Lineage.OPEN_MPI, null, offered);
        if (traces.contains(MPICH_TRACE)) return choose(program, Lineage.MPICH, null, offered);
        if (!offered.isEmpty()) return offered.get(0);
        return mayStartOthers || !traces.isEmpty()
                ? Installation.onPath(system, environment).stream().findFirst().orElse(null)
                : null;
    }

    /** Such an MPICH finds no server under Hydra, and takes that to mean that it runs alone. */
    private boolean speaksOnlyPmix(Path library, Libraries loaded) {
        Set<String> names = loaded.found().keySet();
        return names.stream().anyMatch(name -> name.startsWith("libpmix.so"))
                && names.stream().noneMatch(name -> name.matches("libpmi2?\\.so.*"))
                && !tracesIn(library).contains(HYDRA_CLIENT_TRACE);
    }

    private static FailureException builtForPmix(Program program, Path library) {
        return Failure.cannot(
                        "every rank of " + program.word() + " would be rank 0 of 1",
                        "its MPICH (" + library + ") is built for PMIx, as Ubuntu 24.04's is, and MPICH's own mpiexec"
                                + " does not speak that",
                        "use Open MPI (sudo apt install libopenmpi-dev, then compile with mpicc.openmpi), or build"
                                + " MPICH with potluck's scripts/setup.sh --tarball")
                .exception();
    }

    /** A static program has every call of its MPI, so only one that is linked to a library shows which it makes. */
    private boolean calls(Map<Path, Libraries> binaries, Set<String> functions) {
        return binaries.entrySet().stream()
                .anyMatch(each -> each.getValue().mpiName().isPresent()
                        && !Collections.disjoint(tracesIn(each.getKey()), functions));
    }

    private Set<String> tracesIn(Path file) {
        return TRACES.get(system, file, "", any -> true, () -> scan(file));
    }

    private Set<String> scan(Path file) {
        Set<String> found = new HashSet<>();
        try (InputStream in = system.open(file)) {
            String overlap = "";
            for (int read = 0; read < MAX_SCANNED_BYTES; read += SCAN_CHUNK) {
                String text = overlap + new String(in.readNBytes(SCAN_CHUNK), ISO_8859_1);
                if (text.length() == overlap.length()) break;
                Stream.concat(
                                Stream.of(OPEN_MPI_TRACE, MPICH_TRACE, ANY_MPI_TRACE, HYDRA_CLIENT_TRACE),
                                Stream.concat(MPI_IO_WRITES.stream(), SPAWNS.stream()))
                        .filter(text::contains)
                        .forEach(found::add);
                overlap = text.substring(Math.max(0, text.length() - OPEN_MPI_TRACE.length()));
            }
        } catch (IOException e) {
            throw Causes.asFailure("cannot read " + file, e).exception();
        }
        return found;
    }

    private static FailureException noMpi(Program program, String cause, Lineage lineage) {
        return Failure.cannot(
                        "no MPI on this machine can run " + program.word(),
                        cause,
                        "install it here (sudo apt install " + lineage.debianPackage
                                + "), or name it with --mpi PREFIX; other nodes need none")
                .exception();
    }
}
