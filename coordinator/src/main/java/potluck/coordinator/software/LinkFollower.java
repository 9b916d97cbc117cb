package potluck.coordinator.software;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Finds real paths, and notes each link on the way, since a worker must have those too. */
public final class LinkFollower {
    private static final int MAX_LINKS = 40;
    private static final Path ROOT = Path.of("/");

    private final Map<Path, Path> links = new TreeMap<>();

    /** The links on the way to what exists of {@code path}. */
    public static Set<Path> linksTo(Path path) {
        LinkFollower follower = new LinkFollower();
        Path existing = path;
        while (existing != null && follower.follow(existing).isEmpty()) existing = existing.getParent();
        return follower.links.keySet();
    }

    /** Each by its real directory, with where it leads. */
    Map<Path, Path> links() {
        return links;
    }

    /** Empty if there is nothing at that absolute path. */
    Optional<Path> follow(Path path) {
        if (!Files.exists(path)) return Optional.empty();
        Deque<Path> names = new ArrayDeque<>();
        path.forEach(names::add);
        Path real = ROOT;
        try {
            for (int followed = 0; !names.isEmpty() && followed <= MAX_LINKS; ) {
                Path next = real.resolve(names.pop()).normalize();
                if (!Files.isSymbolicLink(next)) {
                    real = next;
                    continue;
                }
                Path target = Files.readSymbolicLink(next);
                links.put(next, target);
                followed++;
                for (int i = target.getNameCount() - 1; i >= 0; i--) names.push(target.getName(i));
                if (target.isAbsolute()) real = ROOT;
            }
        } catch (IOException e) {
            return Optional.empty();
        }
        return names.isEmpty() ? Optional.of(real) : Optional.empty();
    }
}
