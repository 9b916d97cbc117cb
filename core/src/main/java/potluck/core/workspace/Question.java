package potluck.core.workspace;

import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a rank wants, and what the user is offered to allow for it.
 *
 * @param offer null if nothing would do that is less than the whole home
 */
public record Question(Access access, String path, @Nullable Permission offer) {
    // Their entries are not hidden, and hold tokens and browsers' profiles.
    private static final Set<String> OF_ALL_PROGRAMS =
            Set.of("~/.config", "~/.local", "~/.local/share", "~/.local/state");

    /** {@code isDirectory} is whether the path is one, or is to become one. */
    public static Question about(Permissions permissions, Access access, Subject subject, boolean isDirectory) {
        Permission.Kind kind =
                access == Access.LIST || access == Access.READ ? Permission.Kind.READ : Permission.Kind.WRITE;
        String path = subject.path();
        // A project costs one question, so the job's directory comes first.
        Stream<String> directories = permissions.pathsOf(Set.of(Permission.Kind.DIRECTORY)).stream();
        Optional<String> offered = Stream.concat(directories, Stream.of(isDirectory ? path : Places.parent(path), path))
                .filter(each -> Places.isAtOrBeneath(path, each) && mayBeAllowed(each, permissions.home()))
                .filter(each -> !OF_ALL_PROGRAMS.contains(Places.shown(each, permissions.home())))
                .filter(each -> Arrays.stream(path.substring(each.length()).split("/", -1))
                        .noneMatch(Names::isHidden))
                .findFirst();
        return new Question(
                access,
                subject.realPath(),
                offered.map(each -> new Permission(kind, each)).orElse(null));
    }

    /** Never the home itself, a directory above it, or a place that every node has of its own. */
    public static boolean mayBeAllowed(String path, String home) {
        return !Places.isAtOrBeneath(home, path) && !Places.scratch(home).contains(path);
    }

    public String verb() {
        return switch (access) {
            case LOOK, READ -> "read";
            case LIST -> "list";
            case WRITE, LINK -> "write";
        };
    }
}
