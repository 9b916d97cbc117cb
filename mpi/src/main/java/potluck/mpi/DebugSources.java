package potluck.mpi;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.platform.RawPaths;
import potluck.platform.host.Commands;

/** The source files that a program's debug information names, as {@code readelf} shows them. */
public final class DebugSources {
    // It reads all of that information first, and a job must not wait long for a hint.
    private static final long LARGEST_BYTES = 64 << 20;
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final Pattern ATTRIBUTE = Pattern.compile("(?m)DW_AT_(name|comp_dir) *: (?:\\([^)]*\\): )?(.*)$");
    private static final Memo<List<Path>> SOURCES = new Memo<>();

    private DebugSources() {}

    /** The first that has changed since {@code program} was built. */
    public static Optional<Path> newerThan(Path program) {
        if (Scripts.isSystems(program)
                || program.toFile().length() > LARGEST_BYTES
                || Elf.read(OwnSystem.ROOT, program).isEmpty()) return Optional.empty();
        long built = program.toFile().lastModified();
        return SOURCES.get(OwnSystem.ROOT, program, "", any -> true, () -> read(program)).stream()
                .filter(source -> source.toFile().isFile() && source.toFile().lastModified() > built)
                .findFirst();
    }

    private static List<Path> read(Path program) {
        String units = Commands.find("readelf")
                .map(tool -> List.of(tool.toString(), "--debug-dump=info", "--dwarf-depth=1", program.toString()))
                .map(words -> Commands.run(words, Map.of("LC_ALL", "C.UTF-8"), Path.of("/"), TIMEOUT)
                        .output())
                .orElse("");
        List<Path> sources = new ArrayList<>();
        for (String unit : units.split("DW_TAG_compile_unit", -1)) {
            String name = "";
            Path directory = Path.of("");
            for (Matcher attribute = ATTRIBUTE.matcher(unit); attribute.find(); ) {
                if (attribute.group(1).equals("name")) name = attribute.group(2);
                else directory = RawPaths.of(attribute.group(2));
            }
            Program.resolve(directory, name)
                    .filter(Path::isAbsolute)
                    .map(Path::normalize)
                    .ifPresent(sources::add);
        }
        return sources;
    }
}
