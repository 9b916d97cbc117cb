package potluck.platform.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** How much a tree of files holds. */
public final class DiskUse {
    private static final long LEAST_PER_ENTRY = 512;
    private static final int MAX_DEPTH = 256;

    private DiskUse() {}

    /** Follows no link, and passes over what vanishes meanwhile. */
    public static long of(Path root) {
        return of(root, 0);
    }

    private static long of(Path path, int depth) {
        try {
            BasicFileAttributes attributes =
                    Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            if (!attributes.isDirectory() || depth == MAX_DEPTH) return Math.max(attributes.size(), LEAST_PER_ENTRY);

            return LEAST_PER_ENTRY
                    + SystemFiles.list(path).stream()
                            .mapToLong(child -> of(child, depth + 1))
                            .sum();
        } catch (IOException e) {
            return 0;
        }
    }
}
