package potluck.mpi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.platform.state.Home;

/** Builds the library that keeps a {@code long double} from crossing between two kinds of processor; see {@code native/preload/guard.c}. */
public final class MixGuard {
    /** Backtraces leave out what is named like MPI's own libraries. */
    public static final String NAME = "libmpi-guard.so";

    public static final String KINDS_VARIABLE = "POTLUCK_KINDS";

    private static @Nullable PreloadCompiler compiler;

    private MixGuard() {}

    /** Compiles it on first use. */
    public static Path build(SystemRoot system, Installation mpi, Path cache, String searchPath) throws IOException {
        return compiler().build(system, mpi, cache, searchPath);
    }

    private static synchronized PreloadCompiler compiler() throws IOException {
        if (compiler == null)
            compiler = new PreloadCompiler(
                    Home.installation().resolve("libexec/guard.c"), List.of(), List.of("-std=gnu11", "-D_GNU_SOURCE"));
        return compiler;
    }
}
