package potluck.share.content;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Something to put in a bundle.
 *
 * @param path where it goes, relative to the bundle's root; "." is the root itself
 * @param source a file, or a directory that is taken with all it holds; links are followed
 */
public record Item(String path, @Nullable Path source) {
    /** A directory that exists in the bundle even if nothing is in it. */
    public static Item directory(String path) {
        return new Item(path, null);
    }
}
