package potluck.coordinator.build;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.coordinator.software.SoftwareFinder;
import potluck.core.RawText;
import potluck.mpi.SourceFile;
import potluck.mpi.SystemRoot;
import potluck.platform.Digests;
import potluck.platform.RawPaths;

/**
 * All that decides what a compiler makes. The compiler lists its files afresh for each build, so a new header that hides an old one counts too.
 *
 * @param files as the compiler names them, from {@code directory}
 */
record BuildInputs(
        SystemRoot system,
        Path directory,
        Path compiler,
        List<String> arguments,
        Map<String, String> environment,
        List<String> files) {
    private static final Pattern HEEDED =
            Pattern.compile(".*PATH|(OMPI|MPICH|I_MPI|GCC|GFORTRAN|CONDA)_.*|SOURCE_DATE_EPOCH");

    /** What the rules of {@code make} in {@code text} depend on. */
    static List<String> prerequisitesIn(String text) {
        return text.replace("\\\n", " ")
                .lines()
                .filter(line -> line.contains(": "))
                .flatMap(
                        line -> Stream.of(line.substring(line.indexOf(": ") + 1).split("(?<!\\\\) +", -1)))
                .filter(word -> !word.isEmpty())
                .map(word -> word.replaceAll("\\\\([ #])", "$1").replace("$$", "$"))
                .toList();
    }

    List<Path> paths() {
        return files.stream().map(file -> RawPaths.resolve(directory, file)).toList();
    }

    /** Those that are no part of any system. */
    List<Path> usersFiles() {
        return paths().stream()
                .map(Path::normalize)
                .filter(file -> !system.holds(file) && (file.startsWith(directory) || !SoftwareFinder.isOfSystem(file)))
                .toList();
    }

    boolean usesOpenMp() {
        return usersFiles().stream().anyMatch(SourceFile::usesOpenMp);
    }

    /** It reads them all again. Empty if it cannot, or if none is known. */
    Optional<String> key() {
        if (files.isEmpty()) return Optional.empty();
        List<String> facts = new ArrayList<>(arguments);
        // Debug information names it.
        facts.add(RawPaths.text(directory));
        new TreeMap<>(environment).forEach((name, value) -> {
            if (HEEDED.matcher(name).matches()) facts.add(name + "=" + value);
        });
        try {
            facts.add(system.id() + compiler + " " + system.real(compiler) + " " + system.stamp(compiler));
            for (Path file : paths()) {
                if (system.holds(file)) continue;
                if (!Files.isRegularFile(file)) return Optional.empty();
                facts.add(
                        RawPaths.text(file) + " " + HexFormat.of().formatHex(Digests.sha256(Files.readAllBytes(file))));
            }
        } catch (IOException e) {
            return Optional.empty();
        }
        return Optional.of(Digests.shortHex(RawText.encode(String.join("\0", facts))));
    }
}
