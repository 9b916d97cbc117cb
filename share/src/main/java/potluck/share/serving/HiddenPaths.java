package potluck.share.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Moment;
import potluck.share.content.Stamp;

/**
 * Which names that begin with a dot are kept from a job's workers: those that were there before the job, unless the user
 * named them. They are told by what they are, not by where, since a worker may move the directory that holds them.
 */
public final class HiddenPaths {
    private final long start;
    private final Set<String> atTop = new HashSet<>();
    // The files that the user named or that a worker has given such a name.
    private final Set<Long> allowed = ConcurrentHashMap.newKeySet();

    private HiddenPaths(long start) {
        this.start = start;
    }

    public static HiddenPaths none() {
        return new HiddenPaths(Long.MIN_VALUE);
    }

    /** {@code named} are relative to {@code root}. What was made before {@code start} was there before the job. */
    public static HiddenPaths of(Path root, List<Path> named, Moment start) throws IOException {
        HiddenPaths hidden = new HiddenPaths(start.wallNanos());
        for (Path path : named) {
            for (Path above = path.getParent(); above != null; above = above.getParent())
                hidden.allow(root.resolve(above));
            hidden.allowTree(root.resolve(path));
        }
        // An editor saves by making a new file, which must not bring .env into view.
        for (Path entry : SystemFiles.list(root)) {
            String name = RawPaths.text(entry.getFileName());
            Stamp stamp = isHiddenName(name) ? Stamp.find(entry) : null;
            if (stamp != null && !hidden.allowed.contains(stamp.inode())) hidden.atTop.add(name);
        }
        return hidden;
    }

    private void allow(Path path) throws IOException {
        Stamp stamp = isHiddenName(String.valueOf(path.getFileName())) ? Stamp.find(path) : null;
        if (stamp != null) allowed.add(stamp.inode());
    }

    private void allowTree(Path path) throws IOException {
        allow(path);
        if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) return;
        for (Path child : SystemFiles.list(path)) allowTree(child);
    }

    static boolean isHiddenName(String name) {
        return name.startsWith(".");
    }

    void allow(FileStatus made) {
        allowed.add(made.id());
    }

    /** {@code status} is null if there is nothing of that name now. */
    boolean hides(String directory, String name, @Nullable FileStatus status) {
        if (!isHiddenName(name)) return false;
        if (directory.isEmpty() && atTop.contains(name)) return true;
        if (status == null || allowed.contains(status.id())) return false;
        // Where the file system keeps no time of birth, only the top directory's names are known to be new.
        return status.born() < start && !(directory.isEmpty() && status.born() == 0);
    }
}
