package potluck.share.serving;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Moment;
import potluck.share.content.Stamp;

/**
 * Which names that begin with a dot are kept from a job's workers. They get those that the user named, those that a
 * worker made, and new ones that the submitter's own ranks seem to have made. An editor also saves by making a new file,
 * so the names that each directory had before the job are remembered, and in doubt a file is the user's. A directory is
 * told by what it is, not by where, since a worker may move it.
 */
public final class HiddenPaths {
    private static final int MOST_ENTRIES_SURVEYED = 20_000;
    private static final long NANOS_PER_MILLI = 1_000_000;
    private static final long NOTHING_IS_OLD = Long.MIN_VALUE;

    private record Place(long directory, String name) {}

    /** A number may be used again after its file is deleted. */
    private record Identity(long id, long born) {}

    private final long start;
    private final long top;
    private final Set<Place> named = new HashSet<>();
    // By directory. Those that the survey has not reached are missing.
    private final Map<Long, Set<String>> oldNames = new HashMap<>();
    private final Set<Identity> madeByWorkers = ConcurrentHashMap.newKeySet();

    private HiddenPaths(long start, long top) {
        this.start = start;
        this.top = top;
    }

    public static HiddenPaths none() {
        return new HiddenPaths(NOTHING_IS_OLD, 0);
    }

    /** {@code named} are relative to {@code root}. What was made before {@code start} was there before the job. */
    public static HiddenPaths of(Path root, List<Path> named, Moment start) throws IOException {
        HiddenPaths hidden = new HiddenPaths(start.wallNanos(), idOf(root));
        for (Path path : named) {
            for (Path above = path.getParent(); above != null; above = above.getParent())
                hidden.name(root.resolve(above));
            hidden.nameTree(root.resolve(path));
        }
        hidden.survey(root);
        return hidden;
    }

    private static long idOf(Path directory) throws IOException {
        return Stamp.ofTarget(directory).inode();
    }

    private static String nameOf(Path path) {
        return RawPaths.text(path.getName(path.getNameCount() - 1));
    }

    private void name(Path path) throws IOException {
        Path directory = path.getParent();
        if (directory != null && HiddenNames.isHidden(nameOf(path)) && Files.isDirectory(directory))
            named.add(new Place(idOf(directory), nameOf(path)));
    }

    private void nameTree(Path path) throws IOException {
        name(path);
        if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) return;
        for (Path child : SystemFiles.list(path)) nameTree(child);
    }

    /** The directories nearest the top come first, since a large tree must not hold up its job. */
    private void survey(Path root) {
        Queue<Path> directories = new ArrayDeque<>(List.of(root));
        int left = MOST_ENTRIES_SURVEYED;
        while (left > 0 && !directories.isEmpty()) {
            Path directory = directories.remove();
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
                long id = idOf(directory);
                Set<String> names = new HashSet<>();
                for (Path entry : entries) {
                    String name = nameOf(entry);
                    if (HiddenNames.isHidden(name) && !named.contains(new Place(id, name))) names.add(name);
                    else if (left-- > 0 && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) directories.add(entry);
                }
                oldNames.put(id, Set.copyOf(names));
            } catch (IOException | DirectoryIteratorException e) {
                // It stays unknown, and so shows none of the user's hidden names.
            }
        }
    }

    void allow(FileStatus made) {
        madeByWorkers.add(new Identity(made.id(), made.born()));
    }

    /** {@code status} is null if there is nothing of that name now. */
    boolean hides(FileStatus directory, String name, @Nullable FileStatus status) {
        if (start == NOTHING_IS_OLD || !HiddenNames.isHidden(name) || named.contains(new Place(directory.id(), name)))
            return false;
        // The start is rounded down to a millisecond, so a directory born within that one may be older than the job.
        boolean isNewDirectory = directory.id() != top && directory.born() >= start + NANOS_PER_MILLI;
        Set<String> old = isNewDirectory ? Set.of() : oldNames.get(directory.id());
        boolean wasThere = old != null && old.contains(name);
        // A script may delete the marks that its last run has left, so that its ranks make them anew.
        if (status == null) return wasThere && (directory.id() == top || HiddenNames.isStore(name));
        // Where the file system keeps no time of birth, it is 0.
        if (madeByWorkers.contains(new Identity(status.id(), status.born())) && !(wasThere && status.born() == 0))
            return false;
        return old == null
                || (status.born() != 0 && status.born() < start)
                || HiddenNames.isStore(name)
                || old.stream().anyMatch(original -> isCopyOf(original, name));
    }

    /** Editors keep a file's text under names such as .notes~, .notes.swp and .#.notes too. */
    private static boolean isCopyOf(String original, String name) {
        int at = name.lastIndexOf(original);
        int end = at + original.length();
        return at >= 0 && (end == name.length() || !Character.isLetterOrDigit(name.charAt(end)));
    }
}
