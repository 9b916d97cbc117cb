package potluck.share.results;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import potluck.platform.RawPaths;
import potluck.platform.host.DiskSync;
import potluck.platform.host.SystemFiles;
import potluck.share.content.Disk;
import potluck.share.content.SafeNames;

/**
 * A directory where results wait, as {@code NODE/PATH}. They have their own names there, so that a user can take them
 * if the agent dies, and so that the agent needs no list of them in its heap.
 */
final class Spool {
    /** All that one node has in one spool. */
    record Tree(String node, Path root) {}

    private final Path root;
    private final boolean makesParents;
    // For each node, the directory that its latest result went to.
    private final Map<String, String> latestParents = new HashMap<>();
    private final DiskSync unsynced = new DiskSync();
    private boolean made;

    /** Nothing is made until a result comes. */
    Spool(Path root, boolean makesParents) {
        this.root = root;
        this.makesParents = makesParents;
    }

    Path root() {
        return root;
    }

    /** A free name for a file that is not whole yet. No node's name starts with a dot. */
    synchronized Path partial() throws IOException {
        make();
        return root.resolve(".partial-" + SafeNames.unique());
    }

    /** Where that result belongs, with the directories above it made. */
    synchronized Path placeFor(String node, String path) throws IOException {
        make();
        String relative = node + "/" + path;
        String parent = SafeNames.parent(relative);
        if (!parent.equals(latestParents.get(node))) {
            Disk.makeDirectories(root, parent);
            for (Path made = RawPaths.resolve(root, parent);
                    !made.equals(root);
                    made = Objects.requireNonNull(made.getParent())) unsynced.addName(made);
            latestParents.put(node, parent);
        }
        return RawPaths.resolve(root, relative);
    }

    /** A result has its name now. */
    void placed(Path place, boolean isFile) {
        if (isFile) unsynced.add(place);
        else unsynced.addName(place);
    }

    /** Returns when all that was placed would outlast a power cut. */
    void sync() throws IOException {
        unsynced.await();
    }

    private void make() throws IOException {
        if (made) return;
        if (makesParents) Files.createDirectories(root);
        else Files.createDirectory(root);
        unsynced.addName(root);
        if (makesParents) unsynced.addName(Objects.requireNonNull(root.getParent()));
        made = true;
    }

    /** A directory outlasts the walk through it if a file that left for another disk was still hidden there. */
    private static boolean removeEmptyTree(Path directory) {
        return Disk.removeIfEmpty(directory)
                || (SystemFiles.list(directory).stream()
                                .allMatch(child ->
                                        Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS) && removeEmptyTree(child))
                        && Disk.removeIfEmpty(directory));
    }

    synchronized List<Tree> trees() {
        List<Tree> trees = new ArrayList<>();
        for (String node : latestParents.keySet()) trees.add(new Tree(node, root.resolve(node)));
        trees.sort(Comparator.comparing(Tree::node));
        return trees;
    }

    /** Returns whether it is gone. */
    synchronized boolean removeIfEmpty() {
        return !made || removeEmptyTree(root);
    }
}
