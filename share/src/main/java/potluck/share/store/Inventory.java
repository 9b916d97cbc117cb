package potluck.share.store;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.RawPaths;
import potluck.share.Item;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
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
        return inventory;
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
        if (ancestors.contains(real)) {
            throw refuse(source, "it is a link loop that leads back to " + real, "remove the link");
        }
        addDirectory(path);
        ancestors.add(real);
        for (Path child : Disk.list(source)) {
            String name = RawPaths.text(child.getFileName());
            // Another job's results are passing through it.
            if (!ResultPlaces.isIncoming(name)) add(SafeNames.child(path, name), child, ancestors);
        }
        ancestors.remove(ancestors.size() - 1);
    }

    private void addFile(String path, Path source, long size) throws IOException {
        if (!SafeNames.isInside(path)) throw outside(path);
        Path earlier = files.putIfAbsent(path, source);
        if (directories.contains(path) || (earlier != null && !Files.isSameFile(earlier, source))) throw clash(path);
        if (earlier == null) bytes += size;
        addDirectory(SafeNames.parent(path));
    }

    private void addDirectory(String path) {
        for (String next = path; !next.isEmpty() && directories.add(next); next = SafeNames.parent(next)) {
            if (!SafeNames.isInside(next)) throw outside(path);
            if (files.containsKey(next)) throw clash(next);
        }
        SizeLimits.require(directories.size() + (long) files.size(), bytes);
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
