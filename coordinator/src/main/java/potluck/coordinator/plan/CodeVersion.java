package potluck.coordinator.plan;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import potluck.mpi.Inspection;
import potluck.mpi.Program;
import potluck.share.content.Stamp;

/** How a job's programs, scripts, modules and libraries were at one moment. Copies of them hold only while that lasts. */
record CodeVersion(Map<Path, Optional<Stamp>> stamps) {
    static CodeVersion of(Inspection inspection) {
        return of(Stream.of(
                        Stream.concat(Stream.of(inspection.program()), inspection.others().stream())
                                .map(Program::file),
                        inspection.script().stream(),
                        inspection.pythonModules().stream(),
                        inspection.binaries().keySet().stream(),
                        inspection.binaries().values().stream().flatMap(each -> each.found().values().stream()))
                .flatMap(files -> files)
                .toList());
    }

    private static CodeVersion of(Collection<Path> files) {
        Map<Path, Optional<Stamp>> stamps = new HashMap<>();
        files.forEach(file -> stamps.computeIfAbsent(file, CodeVersion::stampOf));
        return new CodeVersion(stamps);
    }

    private static Optional<Stamp> stampOf(Path file) {
        try {
            return Optional.of(Stamp.ofTarget(file));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    boolean isCurrent() {
        return equals(of(stamps.keySet()));
    }
}
