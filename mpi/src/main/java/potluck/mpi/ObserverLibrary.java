package potluck.mpi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.Home;

/** Builds the library that notes what each rank does; see {@code native/observer}. */
public final class ObserverLibrary {
    private static final String NAME = "observer.so";
    private static final String LARGE_NAME = "observer-large.so";
    // A library's names come early in it.
    private static final int NAMES_BYTES = 1 << 20;
    private static final Memo<Boolean> HAS_LARGE_COUNTS = new Memo<>();
    private static final Map<String, PreloadCompiler> COMPILERS = new HashMap<>();

    /** The library, and the name by which ranks know it. */
    public record Built(String name, Path file) {}

    private ObserverLibrary() {}

    /** Compiles it on first use. If the job cannot have it, the exception says why. */
    public static Built build(Inspection job, Path cache, String searchPath) throws IOException {
        Installation mpi = job.mpi();
        Path library = job.library();
        if (mpi == null) throw new IOException("the job has no MPI");
        if (library == null) throw new IOException("the program has its MPI linked in statically");
        String name = HAS_LARGE_COUNTS.get(
                        job.system(),
                        library,
                        "",
                        any -> true,
                        () -> job.system().text(library, NAMES_BYTES).contains("MPI_Send_c\0"))
                ? LARGE_NAME
                : NAME;
        Path file = compiler(name).build(job.system(), mpi, cache, searchPath);
        if (!job.arch().equals(Elf.read(OwnSystem.ROOT, file).map(Elf::arch)))
            throw new IOException("the program is built for " + job.arch().orElse("another processor"));
        return new Built(name, file);
    }

    /** For the nodes of another kind in a mixed job, whose MPI has no large counts. */
    public static Path buildIn(SystemRoot system, Installation mpi, Path cache, String searchPath) throws IOException {
        return compiler(NAME).build(system, mpi, cache, searchPath);
    }

    /** Those that are there without compiling. */
    public static List<Built> findAll(Path cache) {
        List<Built> found = new ArrayList<>();
        try {
            for (String name : List.of(NAME, LARGE_NAME))
                compiler(name).find(cache).ifPresent(file -> found.add(new Built(name, file)));
        } catch (IOException e) {
            // Its sources are missing, which a step that wants it will say.
        }
        return found;
    }

    private static synchronized PreloadCompiler compiler(String name) throws IOException {
        PreloadCompiler compiler = COMPILERS.get(name);
        if (compiler != null) return compiler;
        Path folder = Home.installation().resolve("libexec/observer");
        compiler = new PreloadCompiler(
                folder.resolve("whole.c"),
                SystemFiles.list(folder),
                List.of(
                        "-std=gnu11",
                        "-D_GNU_SOURCE",
                        "-pipe",
                        "-fno-plt",
                        name.equals(LARGE_NAME) ? "-DLARGE_COUNTS" : "-ULARGE_COUNTS"));
        COMPILERS.put(name, compiler);
        return compiler;
    }
}
