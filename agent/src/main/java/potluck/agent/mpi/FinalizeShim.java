package potluck.agent.mpi;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.platform.Digests;
import potluck.platform.host.Commands;
import potluck.platform.state.Home;

/** Builds the library that keeps MPICH 3.4 to 4.2 over UCX from hanging in {@code MPI_Finalize}; see its source. */
public final class FinalizeShim {
    public static final String NAME = "finalize-shim.so";

    private static final Memo<Boolean> FAULTY = new Memo<>();

    private FinalizeShim() {}

    public static boolean isNeededBy(Inspection job) {
        Installation mpi = job.mpi();
        Path library = job.library();
        if (mpi == null || library == null || mpi.family() != Installation.Family.HYDRA) return false;
        return FAULTY.get(
                library,
                job.libraryPath(),
                any -> true,
                () -> Libraries.of(library, job.libraryPath()).found().containsKey("libucp.so.0")
                        && Pattern.compile("Version:\\s+(3\\.4|4\\.[012])")
                                .matcher(Commands.run(mpi.launcher().toString(), "--version")
                                        .output())
                                .find());
    }

    /** Compiles it on first use. Without a compiler it fails, saying so. */
    public static synchronized Path build(Inspection job, Path cache, String searchPath) throws IOException {
        Path source = Home.installation().resolve("libexec/finalize-shim.c");
        Path shim = cache.resolve("shims/" + Digests.shortHex(Files.readAllBytes(source)) + ".so");
        if (Files.exists(shim)) return shim;
        Home.makePrivate(Objects.requireNonNull(shim.getParent()));
        Path draft = shim.resolveSibling("draft.so");
        Path bin = Objects.requireNonNull(job.mpi()).bin();
        // It includes no MPI header and must not pull MPI into every shell, so a plain compiler serves as well.
        List<Path> compilers = Stream.concat(
                        Stream.of(bin.resolve("mpicc.mpich"), bin.resolve("mpicc")),
                        Commands.find("cc", searchPath).stream())
                .filter(Files::isExecutable)
                .toList();
        String words = "no C compiler was found";
        for (Path compiler : compilers) {
            Commands.Result result = Commands.run(
                    List.of(
                            compiler.toString(),
                            "-shared",
                            "-fPIC",
                            "-O1",
                            "-Wl,--as-needed",
                            "-o",
                            draft.toString(),
                            source.toString(),
                            "-ldl"),
                    Map.of("PATH", searchPath));
            if (result.succeeded()) return Files.move(draft, shim, StandardCopyOption.ATOMIC_MOVE);
            words = result.output();
        }
        throw Failure.cannot(
                        "this MPICH hangs when a job on several machines ends, and its cure cannot be compiled",
                        words,
                        "install a C compiler (sudo apt install gcc libc6-dev), or use MPICH 4.3 or later, or Open MPI")
                .exception();
    }
}
