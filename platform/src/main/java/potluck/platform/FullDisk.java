package potluck.platform;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells a full disk from other errors. Java has no type for it and hides the error's number. It keeps only the C
 * library's words, which depend on the language. So this writes to the device that is always full, and compares.
 */
public final class FullDisk {
    private static final Optional<String> WORDS = provoke();

    private FullDisk() {}

    private static Optional<String> provoke() {
        try {
            Files.write(Path.of("/dev/full"), new byte[1], StandardOpenOption.WRITE);
            return Optional.empty();
        } catch (FileSystemException cannotOpen) {
            return Optional.empty();
        } catch (IOException full) {
            return Optional.ofNullable(full.getMessage());
        }
    }

    /** Whether it is {@code error}, or caused it. */
    public static boolean caused(@Nullable Throwable error) {
        if (error == null) return false;
        // The name of a file could hold anything.
        String said = error instanceof FileSystemException e ? e.getReason() : error.getMessage();
        return (said != null
                        && WORDS.filter(words -> said.equals(words) || said.endsWith("(" + words + ")"))
                                .isPresent())
                || caused(error.getCause());
    }
}
