package potluck.share.serving;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import potluck.protocol.files.FileStatus;

/**
 * Which of this machine's files a job's workers may read as its software. All paths are real ones, with no link in them.
 *
 * @param system directories of which only what every user may read is shown, less well-known stores of secrets
 * @param own trees that are shown whole, except for the user's hidden names at any depth, such as a project's {@code .git}
 * @param secrets what is never shown, wherever it lies
 * @param directory the job's, whose hidden paths no tree above it shows
 */
public record SoftwareTrees(List<Path> system, List<Path> own, List<Path> secrets, Path directory) {
    private static final int OTHERS_READ = 04;
    private static final int OTHERS_ENTER = 01;

    /** Equal for all jobs that are shown the same. */
    public SoftwareTrees inAnyDirectory() {
        boolean matters = Stream.concat(system.stream(), own.stream())
                .anyMatch(tree -> tree.startsWith(directory) || directory.startsWith(tree));
        return matters ? this : new SoftwareTrees(system, own, secrets, Path.of(""));
    }

    /** Whether it is shown, whatever its mode. */
    public boolean ownShows(Path path) {
        return own.stream().anyMatch(tree -> path.startsWith(tree) && !SoftwareNames.isKeptBack(tree, path));
    }

    public boolean isInSystem(Path path) {
        return system.stream().anyMatch(path::startsWith) && !SoftwareNames.leadsThroughStore(path);
    }

    /** {@code wayIsPublic} says whether every user may list each directory above it. */
    boolean shows(Path path, FileStatus status, boolean wayIsPublic) {
        if (secrets.stream().anyMatch(path::startsWith) || isHiddenInDirectory(path)) return false;
        if (!status.isDirectory() && !status.isFile() && !status.isLink()) return false;
        return (wayIsPublic && isInSystem(path) && isPublic(status))
                || ownShows(path)
                || (status.isDirectory()
                        && Stream.concat(own.stream(), system.stream()).anyMatch(tree -> tree.startsWith(path)));
    }

    /** Whether it is shown for being in one of the job's own trees. */
    public boolean showsAsOwn(Path path) {
        return ownShows(path) && !isHiddenInDirectory(path) && secrets.stream().noneMatch(path::startsWith);
    }

    private boolean isHiddenInDirectory(Path path) {
        return path.startsWith(directory)
                && ("/" + directory.relativize(path)).contains("/.")
                && own.stream()
                        .noneMatch(
                                tree -> tree.startsWith(directory) && (path.startsWith(tree) || tree.startsWith(path)));
    }

    static boolean isPublic(FileStatus status) {
        int needed = status.isDirectory() ? OTHERS_READ | OTHERS_ENTER : OTHERS_READ;
        return (status.mode() & needed) == needed;
    }
}
