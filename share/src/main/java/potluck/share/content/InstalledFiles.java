package potluck.share.content;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Installed files, which a worker with the same packages has at the same path as the submitter. */
public final class InstalledFiles {
    private static final List<String> ROOTS = List.of("/usr/", "/lib/", "/lib32/", "/lib64/", "/opt/");

    private InstalledFiles() {}

    /** The path to name in a manifest, or the empty string for a file that is the user's own. */
    public static String originOf(Path source) {
        String path = source.toAbsolutePath().normalize().toString();
        return isBeneathRoot(path) ? path : "";
    }

    /** This node's file at a path that a peer named, unless that leads anywhere but to a system file of that size. */
    public static @Nullable Path find(String origin, long size) {
        if (!isBeneathRoot(origin)) return null;
        try {
            Path real = Path.of(origin).toRealPath();
            return isBeneathRoot(real.toString()) && Files.isRegularFile(real) && Files.size(real) == size
                    ? real
                    : null;
        } catch (IOException | InvalidPathException e) {
            return null;
        }
    }

    private static boolean isBeneathRoot(String path) {
        return ROOTS.stream().anyMatch(path::startsWith);
    }
}
