package potluck.mpi;

import java.io.IOException;
import java.nio.file.Files;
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
 * One MPI on this machine.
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
    static List<Installation> in(Path bin, Map<String, String> environment) {
        List<Installation> found = new ArrayList<>();
        at(bin, Family.OPEN_MPI_4, "orterun", "orted")
                .or(() -> openMpi5At(bin, environment))
                .ifPresent(found::add);
        at(bin, Family.INTEL, "mpiexec.hydra", "hydra_bstrap_proxy")
                .or(() -> at(bin, Family.HYDRA, "mpiexec.hydra", "hydra_pmi_proxy"))
                .ifPresent(found::add);
        found.sort(Comparator.comparing(mpi -> !mpi.isStartedBy(bin.resolve("mpiexec"))));
        return found;
    }

    private static Optional<Installation> openMpi5At(Path bin, Map<String, String> environment) {
        return Stream.of("mpirun.openmpi", "mpirun")
                .filter(name -> Files.isExecutable(bin.resolve(name)))
                .filter(name -> name.endsWith(".openmpi") || Files.exists(bin.resolve("ompi_info")))
                .findFirst()
                .map(name -> real(bin).resolve(name))
                .flatMap(mpirun -> Prrte.daemonOf(mpirun, environment)
                        .map(daemon -> new Installation(Family.OPEN_MPI_5, mpirun, daemon)));
    }

    private static Optional<Installation> at(Path bin, Family family, String launcher, String daemon) {
        boolean there = Files.isExecutable(bin.resolve(launcher)) && Files.isExecutable(bin.resolve(daemon));
        return there
                ? Optional.of(new Installation(
                        family, real(bin).resolve(launcher), real(bin).resolve(daemon)))
                : Optional.empty();
    }

    static Optional<Installation> firstOf(Lineage lineage, List<Installation> installations) {
        return installations.stream()
                .filter(mpi -> mpi.family.lineage == lineage)
                .findFirst();
    }

    /** The installation that a library belongs to: the nearest {@code bin} above it with a launcher of its kind. */
    static Optional<Installation> owning(Path library, Lineage lineage, Map<String, String> environment) {
        for (Path above = real(library).getParent(); above != null; above = above.getParent()) {
            Optional<Installation> found = firstOf(lineage, in(above.resolve("bin"), environment));
            if (found.isPresent()) return found;
        }
        return Optional.empty();
    }

    /** Every installation on a search path, in its order. */
    public static List<Installation> onPath(String searchPath) {
        return onPath(Map.of("PATH", searchPath));
    }

    static List<Installation> onPath(Map<String, String> environment) {
        String searchPath = environment.getOrDefault("PATH", Commands.SYSTEM_PATH);
        return Arrays.stream(searchPath.split(":"))
                .filter(directory -> directory.startsWith("/"))
                .map(directory -> RawPaths.of(directory).resolve("mpiexec"))
                .flatMap(launcher -> Stream.of(launcher, real(launcher)))
                .flatMap(launcher -> in(Objects.requireNonNull(launcher.getParent()), environment).stream())
                .distinct()
                .toList();
    }

    boolean isStartedBy(Path program) {
        return real(program).equals(real(launcher));
    }

    static Path real(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            return path;
        }
    }

    Path bin() {
        return Objects.requireNonNull(launcher.getParent());
    }

    Path prefix() {
        return Objects.requireNonNullElse(bin().getParent(), bin());
    }

    /** Its directories of libraries, unless it is the system's own, whose the loader knows. */
    List<Path> libraryDirectories() {
        if (prefix().equals(Path.of("/usr"))) return List.of();
        return Stream.of("lib", "lib64", "lib/release")
                .map(prefix()::resolve)
                .filter(Files::isDirectory)
                .toList();
    }

    /** Its MPI library, for a program that does not say which file it will load. */
    Optional<Path> library() {
        // MVAPICH 4 has version 0.
        List<String> names = family.lineage == Lineage.MPICH
                ? List.of("libmpich.so.12", "libmpi.so.12", "libmpi.so.0")
                : List.of("libmpi.so.40");
        Path libc = Libraries.of(daemon, "").libc().get("libc.so.6");
        List<Path> directories = libraryDirectories().isEmpty() && libc != null
                ? List.of(Objects.requireNonNull(libc.getParent()))
                : libraryDirectories();
        return names.stream()
                .flatMap(name -> directories.stream().map(directory -> directory.resolve(name)))
                .filter(Files::exists)
                .findFirst();
    }

    public String describe() {
        return family.title + " (" + launcher + ")";
    }
}
