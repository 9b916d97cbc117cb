package potluck.coordinator.software;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells, from where a program or library lies, what was installed with it. */
record Prefixes(Path directory, Path home) {
    private static final Pattern HOLDS_CODE = Pattern.compile("s?bin|lib(32|64|exec)?|shims");
    private static final List<String> PARTS =
            List.of("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "etc", "conf");
    // In these prefixes, share and etc hold the user's own things.
    private static final List<String> PARTS_AT_HOME = List.of("bin", "lib", "lib64");

    static boolean isEnvironment(Path prefix) {
        return Stream.of("pyvenv.cfg", "conda-meta", "shims")
                .map(prefix::resolve)
                .anyMatch(Files::exists);
    }

    static boolean holdsSettings(Path part) {
        return part.endsWith("etc") || part.endsWith("conf");
    }

    private Optional<Path> of(Path file) {
        return Optional.ofNullable(file.getParent())
                .filter(folder ->
                        HOLDS_CODE.matcher(String.valueOf(folder.getFileName())).matches())
                .map(Path::getParent)
                .filter(prefix -> !prefix.equals(directory) || isEnvironment(prefix));
    }

    private boolean isHome(Path prefix) {
        return home.startsWith(prefix) || prefix.equals(home.resolve(".local"));
    }

    /** An environment is shown whole. Another prefix may be a project, so only its usual parts are. */
    List<Path> treesBeside(Path file) {
        return of(file).map(prefix -> {
                    if (isEnvironment(prefix) && !isHome(prefix) && !prefix.equals(directory)) return List.of(prefix);
                    return Stream.concat((isHome(prefix) ? PARTS_AT_HOME : PARTS).stream(), Stream.of("pyvenv.cfg"))
                            .map(prefix::resolve)
                            .filter(part -> !directory.startsWith(part))
                            .toList();
                })
                .orElse(List.of());
    }

    /** Whether it is the program of an application outside the system, which has libraries or data of its own. */
    boolean isApplication(Path file) {
        return of(file).filter(prefix -> !isHome(prefix) && !prefix.startsWith("/usr"))
                .filter(prefix -> Stream.of("lib", "lib64", "libexec", "share")
                        .map(prefix::resolve)
                        .anyMatch(Files::isDirectory))
                .isPresent();
    }
}
