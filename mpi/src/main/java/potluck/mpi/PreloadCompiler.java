package potluck.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import potluck.platform.Digests;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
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
    private final List<Path> included;
    private final List<String> flags;
    private final String name;
    // A compiler that fails takes its time each time.
    private final Map<String, String> complaints = new ConcurrentHashMap<>();
    // By the system's id. A compiler on another node may wait long for its slot.
    private final Map<String, Object> turns = new ConcurrentHashMap<>();

    PreloadCompiler(Path source, List<Path> included, List<String> flags) throws IOException {
        this.source = source;
        this.included = included;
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

    /** An image with no compiler gets what this machine's makes, if it can load that. */
    Path build(SystemRoot system, Installation mpi, Path cache, String searchPath) throws IOException {
        SystemRoot user = system.isOwnButConfined() ? OwnSystem.ROOT : system;
        synchronized (turns.computeIfAbsent(user.id(), any -> new Object())) {
            return buildAlone(user, () -> compilers(system, mpi, searchPath), cache);
        }
    }

    private Path buildAlone(SystemRoot system, Supplier<List<Compiler>> compilers, Path cache) throws IOException {
        Path library = cache.resolve("shims/" + system.id() + name);
        if (Files.exists(library)) return library;
        Home.makePrivate(Objects.requireNonNull(library.getParent()));
        // Agents of one user share the cache.
        Path draft = RawPaths.real(Files.createTempDirectory(library.getParent(), "draft"));
        String words = "no C compiler was found";
        try {
            for (Path file : Stream.concat(Stream.of(source), included.stream())
                    .distinct()
                    .toList()) Files.copy(file, draft.resolve(file.getFileName()));
            for (Compiler compiler : compilers.get()) {
                words = compile(compiler, draft, system);
                if (words.isEmpty()) return Files.move(draft.resolve(name), library, StandardCopyOption.ATOMIC_MOVE);
            }
        } finally {
            Quietly.deleteTree(draft);
        }
        throw new Failed(words);
    }

    private record Compiler(SystemRoot system, Path file, String searchPath) {}

    /** These libraries include no MPI header, so a plain compiler serves as well. */
    private static List<Compiler> compilers(SystemRoot system, Installation mpi, String searchPath) {
        Stream<Compiler> its = Stream.concat(
                        Stream.of(mpi.bin().resolve("mpicc.mpich"), mpi.bin().resolve("mpicc")),
                        system.find("cc", searchPath).stream())
                // Whoever has chosen a confined step's MPI has no say in a library that all the user's jobs share.
                .filter(file -> !system.isOwnButConfined() && system.isExecutable(file))
                .map(file -> new Compiler(system, file, searchPath));
        Stream<Compiler> own = Commands.find("cc").filter(any -> !system.equals(OwnSystem.ROOT)).stream()
                .map(file -> new Compiler(OwnSystem.ROOT, file, Commands.searchPath()));
        return Stream.concat(its, own).toList();
    }

    /** Gives what is wrong, or nothing. */
    private String compile(Compiler compiler, Path draft, SystemRoot user) {
        String key = user.id() + " " + compiler.system().id() + compiler.file();
        String known = complaints.get(key);
        if (known != null) return known;
        List<String> command =
                new ArrayList<>(List.of(compiler.file().toString(), "-shared", "-fPIC", "-O2", "-Wl,--as-needed"));
        command.addAll(flags);
        command.addAll(List.of("-o", name, String.valueOf(source.getFileName()), "-ldl"));
        Commands.Result result = runIn(compiler.system(), draft, command, compiler.searchPath());
        // It may be mended by installing something.
        if (!result.succeeded()) return compiler.file() + " failed: " + result.output();
        if (!Files.isRegularFile(draft.resolve(name), LinkOption.NOFOLLOW_LINKS))
            return compiler.file() + " made no library";
        String listing = runIn(user, draft, List.of("ldd", "./" + name), Commands.searchPath())
                .output();
        Libraries needed = Libraries.parse("\t" + listing);
        // It must not pull MPI into every shell, and it serves every MPI.
        if (!needed.libc().isEmpty() && needed.found().isEmpty() && !listing.contains("not found")) return "";
        return complaints.computeIfAbsent(key, any -> "what " + compiler.file() + " makes cannot be loaded by itself");
    }

    private static Commands.Result runIn(SystemRoot system, Path draft, List<String> words, String searchPath) {
        return system.run(
                SystemRoot.helper(words, Map.of("PATH", searchPath))
                        .directory(RawPaths.text(draft))
                        .build(),
                draft,
                Commands.DEADLINE);
    }
}
