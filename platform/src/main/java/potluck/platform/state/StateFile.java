package potluck.platform.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.Json;

/** A versioned JSON file that only its owner can read, and that a crash leaves either old or new. */
public final class StateFile {
    private static final int VERSION = 1;

    private record Header(int version) {}

    private StateFile() {}

    /** Empty if there is no such file. A damaged or newer file is a failure, with {@code remedy}. */
    public static <T> Optional<T> read(Path file, Class<T> type, String remedy) {
        try {
            byte[] bytes = Files.readAllBytes(file);
            int version = Json.read(bytes, Header.class).version();
            if (version > VERSION) {
                throw Failure.cannot(
                                "cannot read " + file,
                                "a newer potluck wrote it (format " + version + ")",
                                "upgrade potluck on this machine")
                        .exception();
            }
            return Optional.of(Json.read(bytes, type));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (FileSystemException e) {
            throw Failure.cannot("cannot read " + file, Causes.of(e), "check its owner and permissions")
                    .exception();
        } catch (IOException e) {
            throw Failure.cannot("cannot read " + file, "it is damaged or cut short", remedy)
                    .exception();
        }
    }

    /** For what can be learned again: a damaged file counts as none. */
    public static <T> Optional<T> readIfSound(Path file, Class<T> type) {
        try {
            return read(file, type, "");
        } catch (FailureException e) {
            return Optional.empty();
        }
    }

    /** Writes {@code value}, which must be a record, and waits until it is on the disk. */
    public static void write(Path file, Object value) throws IOException {
        replace(file, versioned(value), true);
    }

    /** As {@link #write}, without waiting for the disk: a power cut may leave the file damaged. */
    public static void writeLazily(Path file, Object value) throws IOException {
        replace(file, versioned(value), false);
    }

    private static byte[] versioned(Object value) {
        String fields = new String(Json.write(value), UTF_8).substring(1);
        return ("{\"version\":" + VERSION + "," + fields + "\n").getBytes(UTF_8);
    }

    public static void replace(Path file, byte[] content, boolean durable) throws IOException {
        Path directory = Objects.requireNonNull(file.getParent());
        Home.makePrivate(directory);
        Path draft = directory.resolve("." + file.getFileName() + "."
                + Long.toHexString(ThreadLocalRandom.current().nextLong()));
        try {
            Files.createFile(draft, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
                out.write(content);
                if (durable) out.getFD().sync();
            }
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}
