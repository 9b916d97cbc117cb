package potluck.mpi;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.platform.RawPaths;

/**
 * The shared libraries that some files need, as the dynamic loader resolves them.
 *
 * @param found all but the C library's own, by the name under which they are asked for
 * @param libc the C library's files; its loader is {@link #LOADER}
 */
public record Libraries(Map<String, Path> found, Map<String, Path> libc, List<String> missing) {
    public static final String LOADER = "ld.so";
    public static final Libraries NONE = new Libraries(Map.of(), Map.of(), List.of());

    private static final Pattern LINE = Pattern.compile("\\t(?:(\\S+) => )?(not found|/.*?)(?: \\(0x[0-9a-f]+\\))?");
    private static final Pattern LIBC =
            Pattern.compile("lib(c|m|mvec|dl|pthread|rt|util|resolv|anl)\\.so\\..*|libnsl\\.so\\.1");
    private static final Pattern LOADER_NAME = Pattern.compile("(.*/)?ld(-linux[^/]*|64)\\.so\\.\\d+");
    private static final Memo<Libraries> KNOWN = new Memo<>();

    public static Libraries of(SystemRoot system, Path file, String libraryPath) {
        return KNOWN.get(
                system,
                file,
                libraryPath,
                known -> known.areAllIn(system),
                () -> of(system, List.of(file), libraryPath));
    }

    static Libraries of(SystemRoot system, List<Path> files, String libraryPath) {
        List<String> command = Stream.concat(Stream.of("ldd"), files.stream().map(RawPaths::text))
                .toList();
        return parse("\t"
                + system.run(command, libraryPath.isEmpty() ? Map.of() : Map.of("LD_LIBRARY_PATH", libraryPath))
                        .output());
    }

    /** As {@link #of}, for plug-ins that {@code host} loads. One pass of the loader does what takes ldd seconds. */
    static Libraries ofPlugIns(Path host, List<Path> plugIns, String libraryPath) {
        // The loader splits its list at these.
        if (plugIns.stream().anyMatch(file -> file.toString().matches("(?s).*[\\s:].*")))
            return of(OwnSystem.ROOT, plugIns, libraryPath);
        Map<String, String> variables = new HashMap<>(Map.of(
                "LD_TRACE_LOADED_OBJECTS",
                "1",
                "LD_PRELOAD",
                plugIns.stream().map(RawPaths::text).collect(Collectors.joining(":"))));
        if (!libraryPath.isEmpty()) variables.put("LD_LIBRARY_PATH", libraryPath);
        return parse("\t"
                + OwnSystem.ROOT.run(List.of(RawPaths.text(host)), variables).output());
    }

    static Libraries parse(String listing) {
        Map<String, Path> found = new TreeMap<>();
        Map<String, Path> libc = new TreeMap<>();
        Set<String> missing = new TreeSet<>();
        for (String line : listing.lines().toList()) {
            Matcher parts = LINE.matcher(line);
            if (!parts.matches() || line.endsWith(":")) continue;
            Path file = RawPaths.of(parts.group(2));
            String name = parts.group(1) == null ? parts.group(2) : parts.group(1);
            if (!file.isAbsolute()) missing.add(name);
            else if (LOADER_NAME.matcher(name).matches()) libc.put(LOADER, file);
            else if (LIBC.matcher(name).matches()) libc.put(name, file);
            else if (!name.contains("/")) found.putIfAbsent(name, file);
        }
        return new Libraries(found, libc, List.copyOf(missing));
    }

    private boolean areAllIn(SystemRoot system) {
        return missing.isEmpty() && found.values().stream().allMatch(system::exists);
    }

    /** The name of the MPI library among them, found or not. */
    public Optional<String> mpiName() {
        return Stream.concat(found.keySet().stream(), missing.stream())
                .filter(name -> Lineage.of(name).isPresent())
                .findFirst();
    }
}
