package potluck.share.store;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.workspace.Names;
import potluck.platform.RawPaths;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.Item;
import potluck.share.content.ResultPlaces;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;
import potluck.share.content.Stamp;

/** Lists what a bundle will hold. It reads no file, so that bad input is refused before any slow work. */
final class Inventory {
    // As many as Linux follows.
    private static final int MAX_LINKS = 41;

    final SortedSet<String> directories = new TreeSet<>();
    final SortedMap<String, Path> files = new TreeMap<>();
    /** Links to directories that the bundle has anyway, and those directories. */
    final SortedMap<String, String> links = new TreeMap<>();

    /** Stores of secrets in a directory, which travel only as items of their own. */
    final SortedSet<String> withheld = new TreeSet<>();

    private record DirectoryLink(String path, Path source, List<Path> ancestors) {}

    // For each real directory that is listed whole, its path in the bundle.
    private final Map<Path, String> listed = new HashMap<>();
    private final Deque<DirectoryLink> postponed = new ArrayDeque<>();
    private long bytes;

    private Inventory() {}

    static Inventory of(List<Item> items) throws IOException {
        Inventory inventory = new Inventory();
        for (Item item : items) {
            String path = Stream.of(item.path().split("/", -1))
                    .filter(part -> !part.isEmpty() && !part.equals("."))
                    .collect(Collectors.joining("/"));
            if (item.path().startsWith("/")) throw outside(item.path());
            Path source = item.source();
            if (source == null) inventory.addDirectory(path);
            else inventory.add(path, source.toAbsolutePath(), new ArrayList<>());
        }
        inventory.addPostponed();
        inventory.withheld.removeIf(path -> inventory.files.containsKey(path) || inventory.directories.contains(path));
        return inventory;
    }

    /** Links come last, since only then is it known which directories the bundle has under their own names. */
    private void addPostponed() throws IOException {
        while (!postponed.isEmpty()) {
            DirectoryLink link = postponed.remove();
            String target = listed.get(link.source().toRealPath());
            // Where another item lies beneath the link, it has to be a directory.
            if (target == null || directories.contains(link.path())) {
                add(link.path(), link.source(), link.ancestors());
                continue;
            }
            if (!SafeNames.isInside(link.path())) throw outside(link.path());
            String earlier = links.put(link.path(), target);
            if (files.containsKey(link.path()) || (earlier != null && !earlier.equals(target)))
                throw clash(link.path());
            requireWithinLimits();
        }
    }

    private void requireWithinLimits() {
        SizeLimits.require((long) directories.size() + files.size() + links.size(), bytes);
    }

    private void add(String path, Path source, List<Path> ancestors) throws IOException {
        Failures.stopIfInterrupted();
        try {
            BasicFileAttributes found = Files.readAttributes(source, BasicFileAttributes.class);
            if (found.isRegularFile()) addFile(path, source, found.size());
            else if (found.isDirectory()) addTree(path, source, ancestors);
            else {
                throw refuse(
                        source,
                        "it is " + Stamp.ofTarget(source).specialKind() + ", and only files and directories travel",
                        "move it away, or name the files to send one by one");
            }
        } catch (FileSystemException e) {
            throw unreadable(source, e);
        }
    }

    private void addTree(String path, Path source, List<Path> ancestors) throws IOException {
        Path real = source.toRealPath();
        requireNoLoop(source, real, ancestors);
        listed.putIfAbsent(real, path);
        addDirectory(path);
        ancestors.add(real);
        for (Path child : Disk.list(source)) {
            String name = RawPaths.text(child.getFileName());
            // Another job's results are passing through it.
            if (ResultPlaces.isIncoming(name)) continue;
            if (Names.isStore(name)) {
                withheld.add(SafeNames.child(path, name));
            } else if (Files.isSymbolicLink(child) && Files.isDirectory(child)) {
                requireNoLoop(child, child.toRealPath(), ancestors);
                postponed.add(new DirectoryLink(SafeNames.child(path, name), child, new ArrayList<>(ancestors)));
            } else {
                add(SafeNames.child(path, name), child, ancestors);
            }
        }
        ancestors.remove(ancestors.size() - 1);
    }

    private static void requireNoLoop(Path source, Path real, List<Path> ancestors) {
        if (ancestors.contains(real))
            throw refuse(source, "it is a link loop that leads back to " + real, "remove the link");
    }

    private void addFile(String path, Path source, long size) throws IOException {
        if (!SafeNames.isInside(path)) throw outside(path);
        Path earlier = files.putIfAbsent(path, source);
        if (directories.contains(path)
                || links.containsKey(path)
                || (earlier != null && !Files.isSameFile(earlier, source))) throw clash(path);
        if (earlier == null) bytes += size;
        addDirectory(SafeNames.parent(path));
    }

    private void addDirectory(String path) {
        for (String next = path; !next.isEmpty() && directories.add(next); next = SafeNames.parent(next)) {
            if (!SafeNames.isInside(next)) throw outside(path);
            if (files.containsKey(next) || links.containsKey(next)) throw clash(next);
        }
        requireWithinLimits();
    }

    static FailureException unreadable(Path source, IOException error) {
        String cause = Failures.describe(error);
        if (leadsInACircle(source)) return refuse(source, "it is a link loop", "remove the link");
        if (Files.isSymbolicLink(source) && Files.notExists(source)) {
            return refuse(source, "it is a link to a file that does not exist", "mend the link or remove it");
        }
        return refuse(source, cause, "check the path, and that you can read it");
    }

    private static boolean leadsInACircle(Path link) {
        Path next = link;
        try {
            for (int followed = 0; followed < MAX_LINKS; followed++)
                next = next.resolveSibling(Files.readSymbolicLink(next));
            return true;
        } catch (IOException noLink) {
            return false;
        }
    }

    private static FailureException outside(String path) {
        return refuse(
                path,
                "its path leads outside the job's directory, or is too long",
                "name it by a path beneath the current directory");
    }

    private static FailureException clash(String path) {
        return refuse(path, "two different files would have this path in the job", "rename one of them");
    }

    private static FailureException refuse(Object what, String cause, String remedy) {
        return Failure.usage("cannot send " + what, cause, remedy).exception();
    }
}
