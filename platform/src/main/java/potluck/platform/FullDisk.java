package potluck.platform;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.Text;

/**
 * Tells a full disk from other errors. Java has no type for it and hides the error's number. It keeps only the C
 * library's words, which depend on the language. So this writes to the device that is always full, and compares.
 */
public final class FullDisk {
    private static final long LEAST_ROOM_BYTES = 1 << 20;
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

    /** Why a program may have failed to write in {@code directory}: it has next to no room, no inode or no quota left. */
    public static Optional<String> whyFull(Path directory) {
        Path probe = directory.resolve(".probe-" + Thread.currentThread().getId());
        try {
            Files.write(probe, new byte[1]);
            // A large write can fail and still leave a few blocks.
            long room = directory.toFile().getUsableSpace();
            return room < LEAST_ROOM_BYTES ? Optional.of("it has " + Text.size(room) + " left") : Optional.empty();
        } catch (NoSuchFileException | AccessDeniedException e) {
            return Optional.empty();
        } catch (IOException e) {
            return Optional.of(Causes.of(e));
        } finally {
            Quietly.deleteTree(probe);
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
