package potluck.coordinator.build;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import potluck.core.workspace.Names;
import potluck.platform.Digests;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Clock;

/**
 * The programs that were built in one directory. They lie beneath it, so they reach a job's nodes as any of its programs would. None is
 * ever changed, so a waiting job runs what was submitted. Its paths are relative to that directory.
 */
final class BuildCache {
    private static final String NAME = Names.BUILDS;
    private static final Duration KEPT_FOR = Duration.ofDays(14);

    private final Path directory;
    private final Clock clock;

    BuildCache(Path directory, Clock clock) {
        this.directory = directory;
        this.clock = clock;
    }

    private Path whole(String path) {
        return RawPaths.resolve(directory, path);
    }

    /** A new, empty directory. */
    String newDraft() throws IOException {
        String draft = NAME + "/" + Digests.randomHex(6);
        if (Files.isSymbolicLink(whole(NAME))) throw new FileSystemException(NAME, null, "it is a link");
        Files.createDirectories(whole(draft));
        if (Files.notExists(whole(NAME + "/.gitignore"), LinkOption.NOFOLLOW_LINKS))
            Files.writeString(whole(NAME + "/.gitignore"), "*\n");
        return draft;
    }

    void discard(String draft) {
        Quietly.deleteTree(whole(draft));
    }

    static String pathOf(String key, String program) {
        return NAME + "/" + key + "/" + program;
    }

    /** If so, it stays for longer. */
    boolean has(String key, String program) throws IOException {
        if (!Files.isExecutable(whole(pathOf(key, program)))) return false;
        Files.setLastModifiedTime(whole(NAME + "/" + key), FileTime.fromMillis(clock.wallMillis()));
        return true;
    }

    /** Another command may have put the same there meanwhile, and its job may be running it. */
    void keep(String draft, String key, String program) throws IOException {
        if (!Files.isRegularFile(whole(draft + "/" + program), LinkOption.NOFOLLOW_LINKS)
                || Files.isSymbolicLink(whole(NAME + "/" + key)))
            throw new FileSystemException(program, null, "the compiler has made no such file");
        Files.createDirectories(whole(NAME + "/" + key));
        if (!has(key, program))
            Files.move(whole(draft + "/" + program), whole(pathOf(key, program)), StandardCopyOption.ATOMIC_MOVE);
        SystemFiles.list(whole(NAME)).stream()
                .filter(entry -> String.valueOf(entry.getFileName()).matches("[0-9a-f]{12,24}"))
                .filter(entry -> !entry.endsWith(key)
                        && entry.toFile().lastModified() < clock.wallMillis() - KEPT_FOR.toMillis())
                .forEach(Quietly::deleteTree);
    }
}
