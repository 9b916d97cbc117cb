package potluck.mpi;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.platform.host.SystemFiles;

/**
 * The part of an MPI installation that travels: the launcher's daemon, the library, their plug-ins and help
 * files, and every library that those need but the C library.
 *
 * @param files by their path in the bundle; a value may be a directory
 * @param variables settings whose values are paths in the bundle
 * @param libc what the daemon needs on a node whose own C library is too old
 */
public record MpiRuntime(Map<String, Path> files, Map<String, String> variables, Map<String, Path> libc) {
    /** These must match the drivers of the machine, so a node that has an adapter uses its own. */
    public static final String RDMA_DIRECTORY = "rdma";

    private static final Pattern RDMA = Pattern.compile("lib(ibverbs|rdmacm|mlx5|efa|ibumad|ibmad)\\.so.*");
    private static final Memo<MpiRuntime> KNOWN = new Memo<>();

    static MpiRuntime of(Installation mpi, @Nullable Path library, Launcher launcher, String libraryPath) {
        return KNOWN.get(
                OwnSystem.ROOT,
                library == null ? mpi.daemon() : library,
                List.of(mpi, libraryPath),
                runtime -> runtime.files.values().stream().allMatch(Files::exists),
                () -> {
                    Builder builder = new Builder(mpi.daemon(), libraryPath);
                    builder.add("bin/" + mpi.daemon().getFileName(), mpi.daemon());
                    // A 32-bit program brings its own, and only the daemon is taken from here.
                    if (library != null
                            && Elf.read(OwnSystem.ROOT, library).equals(Elf.read(OwnSystem.ROOT, mpi.daemon())))
                        builder.add("lib/" + library.getFileName(), library);
                    launcher.addPlugIns(builder);
                    builder.beside("libucs.so.0", "ucx").ifPresent(modules -> builder.add("lib/ucx", modules));
                    return builder.build();
                });
    }

    /** Gathers files, and the libraries that they need. */
    static final class Builder {
        private final String libraryPath;
        private final Map<String, Path> files = new TreeMap<>();
        private final Map<String, String> variables = new TreeMap<>();
        private final Map<String, Path> libc = new TreeMap<>();

        private final Path daemon;

        private Builder(Path daemon, String libraryPath) {
            this.daemon = daemon;
            this.libraryPath = libraryPath;
        }

        String libraryPath() {
            return libraryPath;
        }

        /** Adds a file, or the files of a directory, if it exists. */
        void add(String path, Path source) {
            Map<String, Path> added = new TreeMap<>();
            collect(path, source, added, 0);
            files.putAll(added);
            List<Path> binaries = added.values().stream()
                    .filter(file -> Elf.read(OwnSystem.ROOT, file).isPresent())
                    .toList();
            if (binaries.isEmpty()) return;
            Libraries needed = binaries.size() == 1
                    ? Libraries.of(OwnSystem.ROOT, binaries.get(0), libraryPath)
                    : Libraries.ofPlugIns(daemon, binaries, libraryPath);
            needed.found()
                    .forEach((name, file) -> files.putIfAbsent(
                            (RDMA.matcher(name).matches() ? RDMA_DIRECTORY : "lib") + "/" + name, file));
            libc.putAll(needed.libc());
        }

        private static void collect(String path, Path source, Map<String, Path> into, int depth) {
            // Besides what only a compiler reads: modules for GPUs, and the longer names of versioned modules.
            if (path.matches(
                    ".*(\\.(a|la|h|mod|pc|html)|\\.so\\.\\d+\\.[\\d.]+|/lib(uc[tm]|ucx_perftest)_[^/]*\\.so|_(cuda|rocm)[^/]*)"))
                return;
            if (Files.isRegularFile(source) && Files.isReadable(source)) into.put(path, source);
            if (depth < 3)
                SystemFiles.list(source)
                        .forEach(child -> collect(path + "/" + child.getFileName(), child, into, depth + 1));
        }

        void set(String variable, String path) {
            variables.put(variable, path);
        }

        /** A path relative to the directory of a library that has been gathered. */
        Optional<Path> beside(String library, String relative) {
            return Optional.ofNullable(files.get("lib/" + library))
                    .map(file ->
                            OwnSystem.ROOT.real(file).resolveSibling(relative).normalize())
                    .filter(Files::exists);
        }

        private MpiRuntime build() {
            return new MpiRuntime(files, variables, libc);
        }
    }
}
