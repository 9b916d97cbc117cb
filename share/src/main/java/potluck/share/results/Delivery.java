package potluck.share.results;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Text;
import potluck.platform.RawPaths;
import potluck.platform.state.JobDirectories;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.ResultPlaces;
import potluck.share.content.SafeNames;
import potluck.share.content.Stamp;

/** Decides where each result goes, and puts it there. It never writes through a symbolic link. */
final class Delivery {
    // These are set aside in every job.
    private static final String HIDDEN = "it is hidden";
    private static final String LINK = "it is a link";
    private static final String CHANGED_HERE = "it was changed here since the job was submitted";

    /** Two jobs that end together in one directory must not both find the same file theirs to replace. */
    private static final Object REPLACING = new Object();

    private final Path cwd;
    private final Path replacedDir;
    private final String asideName;
    private final LocalChanges local;
    private final String attemptName;
    private final Notices notices;
    private final Shortfall shortfall;
    private final SafeMoves moves = new SafeMoves();
    private final Set<String> toldDeleted = ConcurrentHashMap.newKeySet();

    Delivery(ResultPlaces places, LocalChanges local, Notices notices, Shortfall shortfall) {
        this.cwd = places.cwd();
        this.replacedDir = places.replaced();
        this.asideName = places.asideName();
        this.attemptName = places.attemptName();
        this.local = local;
        this.notices = notices;
        this.shortfall = shortfall;
    }

    /** {@code versions} is what each node made of one path. */
    void deliver(List<ResultEntry> versions) {
        ResultEntry first = versions.get(0);
        String objection;
        try {
            objection = objectionTo(first.path(), versions);
            if (objection == null) {
                boolean isTwice = isWrittenTwice(versions);
                objection = place(first);
                if (isTwice && objection == null)
                    shortfall.misplaced(first.path()
                            + " was written on several nodes, each in its own copy, and you have one of those");
            }
        } catch (NotDirectoryException e) {
            objection = e.getFile() + " is a link or a file here, not a directory";
        } catch (IOException | InvalidPathException e) {
            objection = Failures.describe(e);
        }
        if (objection != null && !objection.equals(HIDDEN) && !objection.equals(LINK))
            shortfall.misplaced(first.path() + " is not in its place, but in " + asideName + ": " + objection);
        for (ResultEntry version : versions) {
            if (objection != null) setAside(version, asideName, objection);
            else Disk.deleteQuietly(version.held());
        }
    }

    /** Says what one directory would have shown, and the user's does not. */
    void explain(String node, String path, Remark remark) {
        if (remark == Remark.EXECUTABLE) {
            notices.add(
                    "that came back without the right to be run",
                    path + " was executable on " + node + ", and no result is. To run it, use chmod +x on it");
        } else if (local.wasSent(path) && Files.exists(RawPaths.resolve(cwd, path)) && toldDeleted.add(path)) {
            notices.add(
                    "deleted or renamed on other nodes, and kept here",
                    path + " was deleted or renamed on " + node + ". That was a copy, so yours stays");
        }
    }

    /** Ranks that append the same text would have left it several times in one directory. */
    private boolean isWrittenTwice(List<ResultEntry> versions) throws IOException {
        ResultEntry first = versions.get(0);
        if (first.kind() != ResultEntry.Kind.FILE) return false;
        Stamp own = Stamp.find(RawPaths.resolve(cwd, first.path()));
        return versions.size() > 1 || (own != null && local.changed(first.path(), own));
    }

    void setAsideForRetry(List<ResultEntry> versions) {
        for (ResultEntry version : versions)
            setAside(version, asideName + "/" + attemptName, "the job starts again from the beginning");
    }

    private @Nullable String objectionTo(String path, List<ResultEntry> versions) throws IOException {
        if (path.startsWith(".") || path.contains("/.")) return HIDDEN;
        String top = path.split("/", 2)[0];
        if (top.equals(asideName) || ResultPlaces.isIncoming(top)) return "its name is reserved";
        if (versions.stream().allMatch(version -> version.kind() == ResultEntry.Kind.LINK)) return LINK;
        for (ResultEntry other : versions.subList(1, versions.size())) {
            if (!agree(versions.get(0), other)) return "nodes wrote it differently";
        }
        return null;
    }

    private static boolean agree(ResultEntry one, ResultEntry other) throws IOException {
        if (one.kind() != other.kind()) return false;
        if (one.kind() == ResultEntry.Kind.FILE) return haveSameBytes(one.held(), other.held());
        return one.kind() == ResultEntry.Kind.DIRECTORY;
    }

    private static boolean haveSameBytes(Path one, Path other) throws IOException {
        return Files.mismatch(one, other) < 0;
    }

    /** Puts it at its own path, or says why not. */
    private @Nullable String place(ResultEntry arrival) throws IOException {
        if (arrival.kind() == ResultEntry.Kind.DIRECTORY) {
            makeDirectories(cwd, arrival.path());
            return null;
        }
        makeDirectories(cwd, SafeNames.parent(arrival.path()));
        Path target = RawPaths.resolve(cwd, arrival.path());
        Stamp found = Stamp.find(target);
        if (found != null && !found.isFile()) return "what has its name here is not a plain file";
        if (found != null && haveSameBytes(arrival.held(), target)) return null;
        if (local.changed(arrival.path(), found)) return CHANGED_HERE;
        synchronized (REPLACING) {
            if (found == null ? Stamp.find(target) != null : !found.matches(target)) return CHANGED_HERE;
            if (found == null) moves.move(arrival.held(), target);
            else replace(arrival, target, found);
        }
        return null;
    }

    private void replace(ResultEntry arrival, Path target, Stamp found) throws IOException {
        boolean wasSent = local.wasSent(arrival.path());
        Disk.chmod(arrival.held(), found.mode() & 0666);
        moves.made(Objects.requireNonNull(replacedDir.getParent()), Files.createDirectories(replacedDir));
        Path older = moves.move(target, vacancy(replacedDir, arrival.path()));
        try {
            moves.move(arrival.held(), target);
        } catch (IOException e) {
            moves.move(older, target);
            throw e;
        }
        if (wasSent) return;
        // A program that appends has started from nothing there.
        notices.add(
                "replaced by files from nodes that never had them; the older ones are in " + RawPaths.text(replacedDir),
                arrival.path() + " was replaced by the one from " + arrival.node()
                        + ", which never had yours. Yours is "
                        + RawPaths.text(older)
                        + " for " + JobDirectories.ONLY_COPY_LIFETIME.toDays()
                        + " days. If the job should add to it, run with --input "
                        + Text.shellWord(arrival.path()));
    }

    private void makeDirectories(Path base, String path) throws IOException {
        Disk.makeDirectories(base, path);
        if (!path.isEmpty()) moves.made(base, RawPaths.resolve(base, path));
    }

    /** Returns when all that was delivered or set aside would outlast a power cut. */
    void sync() {
        try {
            moves.sync();
        } catch (IOException e) {
            shortfall.stranded("the disk did not take the files (" + Failures.describe(e) + ")");
        }
    }

    private void setAside(ResultEntry arrival, String directory, String objection) {
        String what = arrival.path() + " from " + arrival.node();
        try {
            Path put =
                    moves.move(arrival.held(), vacancy(cwd, directory + "/" + arrival.node() + "/" + arrival.path()));
            notices.add(
                    "set aside in " + directory,
                    what + " is set aside as " + RawPaths.text(cwd.relativize(put)) + ": " + objection);
        } catch (IOException | InvalidPathException e) {
            shortfall.stranded(
                    what + " cannot be written to " + RawPaths.text(cwd) + " (" + Failures.describe(e) + ")");
        }
    }

    /** A free name for {@code path} beneath {@code base}: an earlier attempt of the job may have taken its own. */
    private Path vacancy(Path base, String path) throws IOException {
        makeDirectories(base, SafeNames.parent(path));
        return Disk.vacancy(base, path);
    }
}
