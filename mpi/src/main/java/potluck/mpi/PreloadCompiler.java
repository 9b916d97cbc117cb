package potluck.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.platform.Digests;
import potluck.platform.host.Commands;
import potluck.platform.state.Home;

/** Compiles the small libraries that ranks preload, once, into the user's cache. */
final class PreloadCompiler {
    /** No compiler has made the library. The message is what the last one said. */
    static final class Failed extends IOException {
        Failed(String words) {
            super(words);
        }
    }

    private final Path source;
    private final List<String> flags;
    private final String name;
    // A compiler that fails takes its time each time.
    private final Map<Path, String> complaints = new HashMap<>();

    PreloadCompiler(Path source, List<Path> included, List<String> flags) throws IOException {
        this.source = source;
        this.flags = flags;
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Files.copy(source, all);
        for (Path file : included) Files.copy(file, all);
        all.writeBytes(String.join(" ", flags).getBytes(UTF_8));
        name = Digests.shortHex(all.toByteArray()) + ".so";
    }

    Optional<Path> find(Path cache) {
        return Optional.of(cache.resolve("shims/" + name)).filter(Files::exists);
    }

    synchronized Path build(Installation mpi, Path cache, String searchPath) throws IOException {
        Path library = cache.resolve("shims/" + name);
        if (Files.exists(library)) return library;
        Path folder = Objects.requireNonNull(library.getParent());
        Home.makePrivate(folder);
        // These libraries include no MPI header, so a plain compiler serves as well.
        List<Path> compilers = Stream.concat(
                        Stream.of(mpi.bin().resolve("mpicc.mpich"), mpi.bin().resolve("mpicc")),
                        Commands.find("cc", searchPath).stream())
                .filter(Files::isExecutable)
                .toList();
        String words = "no C compiler was found";
        // Agents of one user share the cache.
        Path draft = folder.resolve("draft-" + Digests.randomHex(4) + ".so");
        try {
            for (Path compiler : compilers) {
                words = complaints.containsKey(compiler)
                        ? complaints.get(compiler)
                        : compile(compiler, draft, searchPath);
                if (words.isEmpty()) return Files.move(draft, library, StandardCopyOption.ATOMIC_MOVE);
            }
        } finally {
            Files.deleteIfExists(draft);
        }
        throw new Failed(words);
    }

    /** Gives what is wrong, or nothing. */
    private String compile(Path compiler, Path draft, String searchPath) {
        List<String> command =
                new ArrayList<>(List.of(compiler.toString(), "-shared", "-fPIC", "-O2", "-Wl,--as-needed"));
        command.addAll(flags);
        command.addAll(List.of("-o", draft.toString()));
        command.addAll(List.of(source.toString(), "-ldl"));
        Commands.Result result = Commands.run(command, Map.of("PATH", searchPath));
        // It may be mended by installing something.
        if (!result.succeeded()) return compiler + " failed: " + result.output();
        Libraries needed = Libraries.of(List.of(draft), "");
        // It must not pull MPI into every shell, and it serves every MPI.
        if (!needed.libc().isEmpty()
                && needed.found().isEmpty()
                && needed.missing().isEmpty()) return "";
        complaints.put(compiler, "what " + compiler + " makes cannot be loaded by itself");
        return Objects.requireNonNull(complaints.get(compiler));
    }
}
