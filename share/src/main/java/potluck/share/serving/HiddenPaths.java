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
import org.jspecify.annotations.Nullable;
import potluck.core.workspace.Names;
import potluck.platform.RawPaths;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.FileStatus;
import potluck.share.content.Moment;
import potluck.share.content.Stamp;

/**
 * Which names that begin with a dot are the user's in a live directory. Its workers get those that a
 * worker made, and new ones that the submitter's own ranks seem to have made. An editor also saves by making a new file,
 * so the names that each directory had before the job are remembered, and in doubt a file is the user's. A directory is
 * told by what it is, not by where, since a worker may move it.
 */
public final class HiddenPaths {
    private static final int MOST_ENTRIES_SURVEYED = 20_000;
    private static final long NANOS_PER_MILLI = 1_000_000;
    private static final String SURVEY = "s";

    private final long start;
    private final long top;

    // By directory. Those that the survey has not reached are missing.
    private final Map<Long, Set<String>> oldNames;
    private final FileSet madeByWorkers;

    private record Surveyed(long start, long top, Map<Long, Set<String>> oldNames) {}

    private HiddenPaths(Surveyed survey, LastingMap notes) {
        start = survey.start();
        top = survey.top();
        oldNames = survey.oldNames();
        madeByWorkers = new FileSet(notes, "w" + top + " ");
    }

    /** Those that an earlier agent has surveyed, by their paths. */
    static Map<String, HiddenPaths> noted(LastingMap notes) {
        Map<String, HiddenPaths> found = new HashMap<>();
        notes.allJson(SURVEY, Surveyed.class)
                .forEach((root, survey) -> found.put(root, new HiddenPaths(survey, notes)));
        return found;
    }

    /** What was made before {@code start} was there before the job. */
    public static HiddenPaths of(Path root, Moment start, LastingMap notes) throws IOException {
        Surveyed survey = new Surveyed(start.wallNanos(), idOf(root), new HashMap<>());
        HiddenPaths hidden = new HiddenPaths(survey, notes);
        hidden.survey(root);
        notes.putJson(SURVEY + RawPaths.text(root), survey);
        return hidden;
    }

    private static long idOf(Path directory) throws IOException {
        return Stamp.ofTarget(directory).inode();
    }

    private static String nameOf(Path path) {
        return RawPaths.text(path.getName(path.getNameCount() - 1));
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
                    if (Names.isHidden(name)) names.add(name);
                    else if (left-- > 0 && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) directories.add(entry);
                }
                oldNames.put(id, Set.copyOf(names));
            } catch (IOException | DirectoryIteratorException e) {
                // It stays unknown, and so shows none of the user's hidden names.
            }
        }
    }

    void allow(FileStatus made) {
        madeByWorkers.add(made);
    }

    /** {@code status} is null if there is nothing of that name now. */
    public boolean hides(FileStatus directory, String name, @Nullable FileStatus status) {

        // The start is rounded down to a millisecond, so a directory born within that one may be older than the job.
        boolean isNewDirectory = directory.id() != top && directory.born() >= start + NANOS_PER_MILLI;
        Set<String> old = isNewDirectory ? Set.of() : oldNames.get(directory.id());
        boolean wasThere = old != null && old.contains(name);
        // A script may delete the marks that its last run has left, so that its ranks make them anew.
        if (status == null) return wasThere && (directory.id() == top || Names.isStore(name));
        // Where the file system keeps no time of birth, it is 0.
        if (madeByWorkers.has(status) && !(wasThere && status.born() == 0)) return false;
        return old == null
                || (status.born() != 0 && status.born() < start)
                || Names.isStore(name)
                || old.stream().anyMatch(original -> isCopyOf(original, name));
    }

    /** Editors keep a file's text under names such as .notes~, .notes.swp and .#.notes too. */
    private static boolean isCopyOf(String original, String name) {
        int at = name.lastIndexOf(original);
        int end = at + original.length();
        return at >= 0 && (end == name.length() || !Character.isLetterOrDigit(name.charAt(end)));
    }
}
