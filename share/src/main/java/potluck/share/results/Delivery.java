package potluck.share.results;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.platform.RawPaths;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.SafeNames;
import potluck.share.content.Stamp;

/** Decides where each result goes, and puts it there. It never writes through a symbolic link. */
final class Delivery {
    private static final String UNDELIVERED = ".undelivered";
    private static final String CHANGED_HERE = "it was changed here since the job was submitted";

    /** Two jobs that end together in one directory must not both find the same file theirs to replace. */
    private static final Object REPLACING = new Object();

    private final Path cwd;
    private final Path replacedDir;
    private final String asideName;
    private final LocalChanges local;
    private final Notices notices;

    Delivery(Path cwd, Path replacedDir, String asideName, LocalChanges local, Notices notices) {
        this.cwd = cwd;
        this.replacedDir = replacedDir;
        this.asideName = asideName;
        this.local = local;
        this.notices = notices;
    }

    /** {@code versions} is what each node made of one path. */
    void deliver(List<ResultEntry> versions) {
        ResultEntry first = versions.get(0);
        String objection = objectionTo(first.path(), versions);
        if (objection == null) {
            try {
                objection = place(first);
            } catch (NotDirectoryException e) {
                objection = e.getFile() + " is a link or a file here, not a directory";
            } catch (IOException | InvalidPathException e) {
                objection = Failures.describe(e);
            }
        }
        for (ResultEntry version : versions) {
            if (objection != null) setAside(version, objection);
            else if (version instanceof ResultEntry.File file) Disk.deleteQuietly(file.held());
        }
    }

    private @Nullable String objectionTo(String path, List<ResultEntry> versions) {
        if (path.startsWith(".") || path.contains("/.")) return "it is hidden";
        if (path.equals(asideName) || path.startsWith(asideName + "/")) return "its name is reserved";
        if (versions.stream().allMatch(ResultEntry.Link.class::isInstance)) return "it is a link";
        return versions.stream().allMatch(version -> agree(versions.get(0), version))
                ? null
                : "nodes wrote it differently";
    }

    private static boolean agree(ResultEntry one, ResultEntry other) {
        if (one instanceof ResultEntry.File a && other instanceof ResultEntry.File b)
            return a.content().equals(b.content());
        return one instanceof ResultEntry.Directory && other instanceof ResultEntry.Directory;
    }

    /** Puts it at its own path, or says why not. */
    private @Nullable String place(ResultEntry arrival) throws IOException {
        if (!(arrival instanceof ResultEntry.File file)) {
            makeDirectories(cwd, arrival.path());
            return null;
        }
        makeDirectories(cwd, SafeNames.parent(file.path()));
        Path target = RawPaths.resolve(cwd, file.path());
        Stamp found = Stamp.find(target);
        if (found != null && !found.isFile()) return "what has its name here is not a plain file";
        if (found != null && file.content().isIn(target)) return null;
        if (local.changed(file.path(), found)) return CHANGED_HERE;

        // Brought to this file system first, so that the name never shows half a file.
        Path beside = Files.move(file.held(), target.resolveSibling(".potluck-" + SafeNames.unique()));
        try {
            return swapIn(beside, file.path(), found) ? null : CHANGED_HERE;
        } finally {
            if (Files.exists(beside)) Files.move(beside, file.held());
        }
    }

    private boolean swapIn(Path beside, String path, @Nullable Stamp found) throws IOException {
        Path target = RawPaths.resolve(cwd, path);
        synchronized (REPLACING) {
            if (found == null ? Stamp.find(target) != null : !found.matches(target)) return false;
            if (found != null) {
                Disk.chmod(beside, found.mode() & 0666);
                Files.move(target, vacancy(Files.createDirectories(replacedDir), path));
            }
            Files.move(beside, target);
            return true;
        }
    }

    private void setAside(ResultEntry arrival, String objection) {
        String relative = arrival.node() + "/" + arrival.path();
        String what = arrival.path() + " from " + arrival.node();
        try {
            Path put = put(arrival, cwd, asideName + "/" + relative);
            notices.add(
                    "set aside in " + asideName,
                    what + " is set aside as " + RawPaths.text(cwd.relativize(put)) + ": " + objection);
        } catch (IOException | InvalidPathException e) {
            String problem = what + " cannot be written to " + cwd + " (" + Failures.describe(e) + ")";
            notices.add("kept in " + replacedDir, problem + rescue(arrival, relative));
        }
    }

    private String rescue(ResultEntry arrival, String relative) {
        try {
            return "; it is kept as "
                    + put(arrival, Files.createDirectories(replacedDir), UNDELIVERED + "/" + relative);
        } catch (IOException | InvalidPathException e) {
            return arrival instanceof ResultEntry.File file ? "; it is kept as " + file.held() : "";
        }
    }

    private static Path put(ResultEntry arrival, Path base, String path) throws IOException {
        Path target = vacancy(base, path);
        if (arrival instanceof ResultEntry.File file) return Files.move(file.held(), target);
        if (arrival instanceof ResultEntry.Link link)
            return Files.createSymbolicLink(target, RawPaths.of(link.target()));
        return Files.createDirectory(target);
    }

    /** A free name for {@code path} beneath {@code base}: an earlier attempt of the job may have taken its own. */
    private static Path vacancy(Path base, String path) throws IOException {
        makeDirectories(base, SafeNames.parent(path));
        Path target = RawPaths.resolve(base, path);
        for (int n = 2; Files.exists(target, LinkOption.NOFOLLOW_LINKS); n++)
            target = RawPaths.resolve(base, path + "." + n);
        return target;
    }

    private static void makeDirectories(Path base, String path) throws IOException {
        if (path.isEmpty()) return;
        makeDirectories(base, SafeNames.parent(path));
        Path directory = RawPaths.resolve(base, path);
        if (Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) return;
        try {
            Files.createDirectory(directory);
        } catch (FileAlreadyExistsException e) {
            if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) throw new NotDirectoryException(path);
        }
    }
}
