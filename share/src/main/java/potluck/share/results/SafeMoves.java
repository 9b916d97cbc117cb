package potluck.share.results;

import java.io.IOException;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import potluck.platform.host.DiskSync;
import potluck.share.content.Disk;
import potluck.share.content.SafeNames;

/**
 * Moves files so that a power cut leaves each of them whole under one name or the other. A move to another file system
 * is a copy, so its source is only hidden at first, and goes once the copy is on the disk.
 */
final class SafeMoves {
    private static final int MOST_HIDDEN = 1024;

    private final DiskSync unsynced = new DiskSync();
    private final List<Path> hidden = new ArrayList<>();

    /** To a name that is free. It never shows half a file. */
    Path move(Path source, Path target) throws IOException {
        try {
            Files.move(source, target, StandardCopyOption.ATOMIC_MOVE);
            unsynced.addName(target);
        } catch (AtomicMoveNotSupportedException e) {
            copy(source, target);
        }
        return target;
    }

    private void copy(Path source, Path target) throws IOException {
        if (hidden.size() >= MOST_HIDDEN) sync();
        Path draft = beside(target);
        try {
            Files.copy(source, draft, LinkOption.NOFOLLOW_LINKS, StandardCopyOption.COPY_ATTRIBUTES);
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Disk.deleteQuietly(draft);
        }
        if (Files.isRegularFile(target, LinkOption.NOFOLLOW_LINKS)) unsynced.add(target);
        else unsynced.addName(target);
        hidden.add(Files.move(source, beside(source), StandardCopyOption.ATOMIC_MOVE));
    }

    private static Path beside(Path path) {
        return path.resolveSibling(".potluck-" + SafeNames.unique());
    }

    /** Notes the directories from {@code base} down to {@code path}, which may be new. */
    void made(Path base, Path path) {
        for (Path each = path;
                each.startsWith(base) && !each.equals(base);
                each = Objects.requireNonNull(each.getParent())) unsynced.addName(each);
    }

    /** Returns when every move so far is on the disk. If it fails, the hidden sources stay. */
    void sync() throws IOException {
        List<Path> sources = List.copyOf(hidden);
        hidden.clear();
        unsynced.await();
        sources.forEach(Disk::deleteQuietly);
    }
}
