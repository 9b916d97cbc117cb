package potluck.coordinator.plan;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.mpi.Inspection;
import potluck.mpi.OwnSystem;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;

/** Tells which CUDA a job has, by the name of the runtime library that its program links to or its Python environment holds. */
final class CudaVersion {
    private static final Pattern RUNTIME = Pattern.compile("libcudart(?:-\\w+)?\\.so\\.(\\d{1,3})(\\..*)?");
    // In site-packages, as pip has it.
    private static final List<String> IN_PACKAGES = List.of("nvidia/cuda_runtime/lib", "nvidia/cu13/lib", "torch/lib");

    private CudaVersion() {}

    /** The major version, or 0 if nothing shows it. Of several in one environment, the program may need only the oldest. */
    static int of(Inspection inspection, Map<String, String> environment) {
        OptionalInt linked = oldest(
                inspection.binaries().values().stream().flatMap(libraries -> libraries.found().keySet().stream()));
        if (linked.isPresent() || !inspection.system().equals(OwnSystem.ROOT)) return linked.orElse(0);
        Stream<Path> ofInterpreter = Stream.ofNullable(
                        inspection.program().isInterpreter()
                                ? inspection.program().file()
                                : inspection.program().interpreter())
                .map(Path::getParent)
                .filter(Objects::nonNull)
                .map(bin -> bin.resolveSibling("lib"));
        Stream<Path> active = Stream.of("CONDA_PREFIX", "VIRTUAL_ENV")
                .map(environment::get)
                .filter(Objects::nonNull)
                .map(prefix -> RawPaths.of(prefix).resolve("lib"));
        return oldest(Stream.concat(ofInterpreter, active)
                        .distinct()
                        .flatMap(CudaVersion::libraryFolders)
                        .flatMap(folder -> SystemFiles.list(folder).stream())
                        .map(file -> file.getFileName().toString()))
                .orElse(0);
    }

    private static Stream<Path> libraryFolders(Path lib) {
        return Stream.concat(
                Stream.of(lib),
                SystemFiles.list(lib).stream()
                        .filter(folder -> folder.getFileName().toString().startsWith("python3"))
                        .flatMap(python -> IN_PACKAGES.stream().map(python.resolve("site-packages")::resolve)));
    }

    private static OptionalInt oldest(Stream<String> names) {
        return names.map(RUNTIME::matcher)
                .filter(Matcher::matches)
                .mapToInt(found -> Integer.parseInt(found.group(1)))
                .min();
    }
}
