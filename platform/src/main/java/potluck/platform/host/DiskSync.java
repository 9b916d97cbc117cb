package potluck.platform.host;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.platform.Quietly;

/**
 * Gathers files and directories that have been written, and then waits until a power cut would spare them. A few are
 * synced one by one. For many that would take a commit of the disk's journal each, so their whole file systems are synced.
 */
public final class DiskSync {
    private static final int MOST_ONE_BY_ONE = 64;
    private static final Duration DEADLINE = Duration.ofHours(1);

    private final Set<Path> written = new LinkedHashSet<>();
    // One directory on each file system, once there are too many.
    private final Map<Object, Path> fileSystems = new HashMap<>();
    private @Nullable Path latestDirectory;

    /** Notes what {@code path} holds, and its name. */
    public synchronized void add(Path path) {
        addName(path);
        if (fileSystems.isEmpty()) written.add(path);
    }

    /** Notes only that {@code path} has been made, renamed or deleted. */
    public synchronized void addName(Path path) {
        Path directory = Objects.requireNonNull(path.toAbsolutePath().getParent());
        if (directory.equals(latestDirectory) && !fileSystems.isEmpty()) return;
        latestDirectory = directory;
        written.add(directory);
        if (fileSystems.isEmpty() && written.size() <= MOST_ONE_BY_ONE) return;
        written.removeIf(this::isOnKnownFileSystem);
    }

    /** Notes the whole file system that has {@code directory}, as after that was renamed with files in it that had been noted. */
    public synchronized void addAllOn(Path directory) {
        isOnKnownFileSystem(directory);
        written.removeIf(this::isOnKnownFileSystem);
    }

    private boolean isOnKnownFileSystem(Path path) {
        try {
            Object device = Files.getAttribute(path, "unix:dev");
            if (Files.isDirectory(path)) fileSystems.putIfAbsent(device, path);
            return fileSystems.containsKey(device);
        } catch (IOException e) {
            return true;
        }
    }

    /** Fails if the disk has refused any of it. */
    public synchronized void await() throws IOException {
        try {
            for (Path path : written) force(path);
            for (Path directory : fileSystems.values()) syncFileSystem(directory);
        } finally {
            written.clear();
            fileSystems.clear();
            latestDirectory = null;
        }
    }

    /** What has gone needs no syncing. */
    public static void force(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        } catch (NoSuchFileException | AccessDeniedException e) {
            return;
        } catch (IOException e) {
            // Some network file systems cannot sync a directory, and do that with each change.
            if (!Files.isDirectory(path)) throw e;
        }
    }

    /** Java has no call for this. */
    private static void syncFileSystem(Path place) throws IOException {
        Path directory = place;
        while (!Files.isDirectory(directory)) directory = Objects.requireNonNull(directory.getParent());
        // Through a link, since a command's arguments cannot hold every byte that a path can.
        Path link = Files.createTempDirectory("potluck-sync").resolve("place");
        try {
            Files.createSymbolicLink(link, directory);
            Commands.Result result =
                    Commands.run(List.of("sync", "-f", link.toString()), Map.of(), Path.of("/"), DEADLINE);
            if (!result.succeeded()) throw new IOException(result.output());
        } finally {
            Quietly.deleteTree(Objects.requireNonNull(link.getParent()));
        }
    }
}
