package potluck.share.results;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import potluck.platform.RawPaths;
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
            latestParents.put(node, parent);
        }
        return RawPaths.resolve(root, relative);
    }

    private void make() throws IOException {
        if (made) return;
        if (makesParents) Files.createDirectories(root);
        else Files.createDirectory(root);
        made = true;
    }

    synchronized List<Tree> trees() {
        List<Tree> trees = new ArrayList<>();
        for (String node : latestParents.keySet()) trees.add(new Tree(node, root.resolve(node)));
        trees.sort(Comparator.comparing(Tree::node));
        return trees;
    }

    /** Returns whether it is gone. */
    synchronized boolean removeIfEmpty() {
        return !made || Disk.removeIfEmpty(root);
    }
}
