package potluck.share.results;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.platform.RawPaths;
import potluck.share.content.Moment;
import potluck.share.content.SafeNames;
import potluck.share.content.Stamp;
import potluck.share.store.Snapshot.Original;

/** Tells whether a path in the user's directory has changed since the job was submitted. */
final class LocalChanges {
    private final Path cwd;
    private final Map<String, Original> originals;
    private final Moment submittedAt;
    private @Nullable Long submittedAtByItsClock;

    LocalChanges(Path cwd, Map<String, Original> originals, Moment submittedAt) {
        this.cwd = cwd;
        this.originals = originals;
        this.submittedAt = submittedAt;
    }

    /** {@code found} is the regular file that is at {@code path} now, or null if there is none. */
    boolean changed(String path, @Nullable Stamp found) throws IOException {
        Path file = RawPaths.resolve(cwd, path);
        Original original = originals.get(path);
        if (original == null || !cameFrom(original, file)) return found != null && !found.settledBefore(submission());
        // It may have been edited while the job waited, before it was packed.
        if (!original.stamp().equals(found) || original.stamp().changedNanos() > submission()) return true;
        return !original.stamp().settledBefore(submission())
                && !original.content().isIn(file);
    }

    /** Whether the nodes got the user's file at {@code path}. */
    boolean wasSent(String path) {
        Original original = originals.get(path);
        return original != null && cameFrom(original, RawPaths.resolve(cwd, path));
    }

    private static boolean cameFrom(Original original, Path file) {
        try {
            return original.source().normalize().equals(file) || Files.isSameFile(original.source(), file);
        } catch (IOException eitherIsGone) {
            return false;
        }
    }

    /** A file server stamps files by its own clock, so a new file is asked what time it is there. */
    private long submission() throws IOException {
        if (submittedAtByItsClock == null) {
            Path probe = Files.createFile(cwd.resolve(".potluck-" + SafeNames.unique()));
            try {
                submittedAtByItsClock = Stamp.of(probe).changedNanos() - submittedAt.elapsedNanos();
            } finally {
                Files.delete(probe);
            }
        }
        return submittedAtByItsClock;
    }
}
