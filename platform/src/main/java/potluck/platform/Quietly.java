package potluck.platform;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Clean-up whose failure changes nothing for the caller. */
public final class Quietly {
    private Quietly() {}

    public static void close(@Nullable Closeable resource) {
        if (resource == null) return;
        try {
            resource.close();
        } catch (IOException e) {
            // It is as closed as it will get.
        }
    }

    /** Deletes what it can of a tree, read-only directories included, and follows no link. */
    public static void deleteTree(Path root) {
        if (Files.isDirectory(root, LinkOption.NOFOLLOW_LINKS)) {
            try {
                Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwx------"));
                try (Stream<Path> children = Files.list(root)) {
                    children.toList().forEach(Quietly::deleteTree);
                }
            } catch (IOException | UncheckedIOException e) {
                return;
            }
        }
        try {
            Files.deleteIfExists(root);
        } catch (IOException e) {
            // The next clean-up tries again.
        }
    }
}
