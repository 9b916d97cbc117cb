package potluck.mpi;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;

/**
 * One MPI among a job's software.
 *
 * @param daemon what its launcher starts on each other host
 */
public record Installation(Family family, Path launcher, Path daemon) {
    /** The launchers that differ enough to need an adapter each. */
    public enum Family {
        HYDRA(Lineage.MPICH, "MPICH or MVAPICH"),
        INTEL(Lineage.MPICH, "Intel MPI"),
        OPEN_MPI_4(Lineage.OPEN_MPI, "Open MPI 4"),
        OPEN_MPI_5(Lineage.OPEN_MPI, "Open MPI 5");

        final Lineage lineage;
        final String title;

        Family(Lineage lineage, String title) {
            this.lineage = lineage;
            this.title = title;
        }
    }

    /** Those in one directory of programs: Debian keeps both kinds in {@code /usr/bin}. Its default is first. */
    static List<Installation> in(SystemRoot system, Path bin, Map<String, String> environment) {
        List<Installation> found = new ArrayList<>();
        at(system, bin, Family.OPEN_MPI_4, "orterun", "orted")
                .or(() -> openMpi5At(system, bin, environment))
                .ifPresent(found::add);
        at(system, bin, Family.INTEL, "mpiexec.hydra", "hydra_bstrap_proxy")
                .or(() -> at(system, bin, Family.HYDRA, "mpiexec.hydra", "hydra_pmi_proxy"))
                .ifPresent(found::add);
        found.sort(Comparator.comparing(mpi -> !mpi.isStartedBy(system, bin.resolve("mpiexec"))));
        return found;
    }

    private static Optional<Installation> openMpi5At(SystemRoot system, Path bin, Map<String, String> environment) {
        return Stream.of("mpirun.openmpi", "mpirun")
                .filter(name -> system.isExecutable(bin.resolve(name)))
                .filter(name -> name.endsWith(".openmpi") || system.exists(bin.resolve("ompi_info")))
                .findFirst()
                .map(name -> system.real(bin).resolve(name))
                .flatMap(mpirun -> Prrte.daemonOf(system, mpirun, environment)
                        .map(daemon -> new Installation(Family.OPEN_MPI_5, mpirun, daemon)));
    }

    private static Optional<Installation> at(
            SystemRoot system, Path bin, Family family, String launcher, String daemon) {
        boolean there = system.isExecutable(bin.resolve(launcher)) && system.isExecutable(bin.resolve(daemon));
        return there
                ? Optional.of(new Installation(
                        family,
                        system.real(bin).resolve(launcher),
                        system.real(bin).resolve(daemon)))
                : Optional.empty();
    }

    static Optional<Installation> firstOf(Lineage lineage, List<Installation> installations) {
        return installations.stream()
                .filter(mpi -> mpi.family.lineage == lineage)
                .findFirst();
    }

    /** The installation that a library belongs to: the nearest {@code bin} above it with a launcher of its kind. */
    static Optional<Installation> owning(
            SystemRoot system, Path library, Lineage lineage, Map<String, String> environment) {
        for (Path above = system.real(library).getParent(); above != null; above = above.getParent()) {
            Optional<Installation> found = firstOf(lineage, in(system, above.resolve("bin"), environment));
            if (found.isPresent()) return found;
        }
        return Optional.empty();
    }

    /** Every installation on a search path, in its order. */
    public static List<Installation> onPath(String searchPath) {
        return onPath(OwnSystem.ROOT, Map.of("PATH", searchPath));
    }

    static List<Installation> onPath(SystemRoot system, Map<String, String> environment) {
        String searchPath = environment.getOrDefault("PATH", Commands.SYSTEM_PATH);
        return Arrays.stream(searchPath.split(":"))
                .filter(directory -> directory.startsWith("/"))
                .map(directory -> RawPaths.of(directory).resolve("mpiexec"))
                .flatMap(launcher -> Stream.of(launcher, system.real(launcher)))
                .flatMap(launcher -> in(system, Objects.requireNonNull(launcher.getParent()), environment).stream())
                .distinct()
                .toList();
    }

    boolean isStartedBy(SystemRoot system, Path program) {
        return system.real(program).equals(system.real(launcher));
    }

    Path bin() {
        return Objects.requireNonNull(launcher.getParent());
    }

    Path prefix() {
        return Objects.requireNonNullElse(bin().getParent(), bin());
    }

    /** Its directories of libraries, unless it is the system's own, whose the loader knows. */
    List<Path> libraryDirectories(SystemRoot system) {
        if (prefix().equals(Path.of("/usr"))) return List.of();
        return Stream.of("lib", "lib64", "lib/release")
                .map(prefix()::resolve)
                .filter(system::isDirectory)
                .toList();
    }

    /** Its MPI library, for a program that does not say which file it will load. */
    Optional<Path> library(SystemRoot system) {
        // MVAPICH 4 has version 0.
        List<String> names = family.lineage == Lineage.MPICH
                ? List.of("libmpich.so.12", "libmpi.so.12", "libmpi.so.0")
                : List.of("libmpi.so.40");
        Path libc = Libraries.of(system, daemon, "").libc().get("libc.so.6");
        List<Path> directories = libraryDirectories(system).isEmpty() && libc != null
                ? List.of(Objects.requireNonNull(libc.getParent()))
                : libraryDirectories(system);
        return names.stream()
                .flatMap(name -> directories.stream().map(directory -> directory.resolve(name)))
                .filter(system::exists)
                .findFirst();
    }

    public String describe() {
        return family.title + " (" + launcher + ")";
    }
}
