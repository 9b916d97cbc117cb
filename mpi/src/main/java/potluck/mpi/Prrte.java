package potluck.mpi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.core.RawText;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;

/** Finds the PRRTE that Open MPI 5's {@code mpirun} hands over to. It may be installed apart, as EasyBuild's is. */
final class Prrte {
    static final String LAUNCHER = "prterun";
    static final String LAUNCHER_VARIABLE = "OMPI_PRTERUN";

    private static final String DAEMON = "prted";
    private static final int MAX_MPIRUN_BYTES = 16 << 20;

    private Prrte() {}

    /** The one beside {@code mpirun}, or else the first in the order in which {@code mpirun} looks. */
    static Optional<Path> daemonOf(SystemRoot system, Path mpirun, Map<String, String> environment) {
        Path beside = mpirun.resolveSibling(DAEMON);
        if (system.isExecutable(beside)) return Optional.of(beside);
        Stream<String> named = Stream.of(
                        Optional.ofNullable(environment.get(LAUNCHER_VARIABLE)),
                        Optional.ofNullable(environment.get("PRTE_PREFIX")).map(prefix -> prefix + "/bin/" + LAUNCHER),
                        compiledInto(system, mpirun))
                .flatMap(Optional::stream);
        return Stream.concat(
                        named.filter(path -> path.startsWith("/")).map(RawPaths::of),
                        system.find(LAUNCHER, environment.getOrDefault("PATH", Commands.SYSTEM_PATH)).stream())
                .filter(launcher -> system.isFile(launcher) && system.isExecutable(launcher))
                .map(launcher -> system.real(Objects.requireNonNull(launcher.getParent()))
                        .resolve(DAEMON))
                .filter(system::isExecutable)
                .findFirst();
    }

    /** No command of Open MPI prints the path that {@code configure --with-prrte} chose. */
    private static Optional<String> compiledInto(SystemRoot system, Path mpirun) {
        byte[] bytes = system.head(mpirun, MAX_MPIRUN_BYTES);
        String text = new String(bytes, ISO_8859_1);
        int slash = text.indexOf("/" + LAUNCHER + "\0");
        if (slash < 0) return Optional.empty();
        int start = text.lastIndexOf('\0', slash) + 1;
        return Optional.of(RawText.decode(bytes, start, slash - start) + "/" + LAUNCHER);
    }
}
