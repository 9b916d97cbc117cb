package potluck.platform;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Opens a file whose name another node has chosen, in a directory that it may be changing. The way leads through no link
 * and no hidden name. With null for that directory, the name is the user's own, and any file will do.
 */
public final class Beneath {
    private Beneath() {}

    public static InputStream read(@Nullable Path directory, Path file) throws IOException {
        return Channels.newInputStream(open(directory, file, StandardOpenOption.READ));
    }

    public static SeekableByteChannel open(@Nullable Path directory, Path file, OpenOption... options)
            throws IOException {
        if (directory == null || file.equals(Path.of("/dev/null"))) return Files.newByteChannel(file, options);
        Path whole = file.normalize();
        if (!whole.startsWith(directory) || ("/" + directory.relativize(whole)).contains("/."))
            throw new FileSystemException(
                    null,
                    null,
                    "a script on another node can name only files in " + directory + " that are not hidden");
        Set<OpenOption> all = new HashSet<>(List.of(options));
        all.add(LinkOption.NOFOLLOW_LINKS);
        try (DirectoryStream<Path> top = Files.newDirectoryStream(directory)) {
            return openIn((SecureDirectoryStream<Path>) top, directory.relativize(whole), all);
        }
    }

    private static SeekableByteChannel openIn(SecureDirectoryStream<Path> directory, Path rest, Set<OpenOption> options)
            throws IOException {
        if (rest.getNameCount() == 1) return directory.newByteChannel(rest, options);
        try (SecureDirectoryStream<Path> next =
                directory.newDirectoryStream(rest.getName(0), LinkOption.NOFOLLOW_LINKS)) {
            return openIn(next, rest.subpath(1, rest.getNameCount()), options);
        }
    }
}
