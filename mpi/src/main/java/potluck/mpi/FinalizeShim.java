package potluck.mpi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Causes;
import potluck.platform.state.Home;

/** Builds the library that keeps MPICH 3.4 to 4.2 over UCX from hanging in {@code MPI_Finalize}; see its source. */
public final class FinalizeShim {
    public static final String NAME = "finalize-shim.so";

    private static final Memo<Boolean> FAULTY = new Memo<>();

    private static @Nullable PreloadCompiler compiler;

    private FinalizeShim() {}

    public static boolean isNeededBy(Inspection job) {
        Installation mpi = job.mpi();
        Path library = job.library();
        if (mpi == null || library == null || mpi.family() != Installation.Family.HYDRA) return false;
        return FAULTY.get(
                job.system(),
                library,
                job.libraryPath(),
                any -> true,
                () -> Libraries.of(job.system(), library, job.libraryPath())
                                .found()
                                .containsKey("libucp.so.0")
                        && Pattern.compile("Version:\\s+(3\\.4|4\\.[012])")
                                .matcher(job.system()
                                        .run(List.of(mpi.launcher().toString(), "--version"), Map.of())
                                        .output())
                                .find());
    }

    /** Compiles it on first use. Without a compiler it fails, saying so. */
    public static synchronized Path build(Inspection job, Path cache, String searchPath) throws IOException {
        if (compiler == null)
            compiler =
                    new PreloadCompiler(Home.installation().resolve("libexec/finalize-shim.c"), List.of(), List.of());
        try {
            return compiler.build(job.system(), Objects.requireNonNull(job.mpi()), cache, searchPath);
        } catch (PreloadCompiler.Failed e) {
            throw Failure.cannot(
                            "this MPICH hangs when a job on several machines ends, and its cure cannot be compiled",
                            Causes.of(e),
                            "install a C compiler (sudo apt install gcc libc6-dev), or use MPICH 4.3 or later, or Open MPI")
                    .exception();
        }
    }
}
