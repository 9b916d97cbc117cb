package potluck.share.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import potluck.platform.time.Clock;
import potluck.share.content.Manifest;
import potluck.share.content.SizeLimits;

/** Keeps one tree for each bundle, shared by all the jobs that use that bundle. */
public final class TreeCache {
    private static final int MAX_TREES = 64;

    private final Store store;
    private final Path directory;
    private final Map<String, Tree> current = new LinkedHashMap<>(16, 0.75f, true);
    private final Map<Tree, Integer> users = new HashMap<>();
    // Above the numbers of any trees that an earlier agent has left.
    private long built;

    private TreeCache(Store store, Path directory, Clock clock) {
        built = clock.wallMillis();
        this.store = store;
        this.directory = directory;
    }

    public static TreeCache open(Store store, Path directory, Clock clock) throws IOException {
        TreeCache cache = new TreeCache(store, Files.createDirectories(directory), clock);
        store.afterEviction(cache::dropEvicted);
        return cache;
    }

    /** A tree that stays until {@code release} is run, once. */
    public record Use(Path root, Runnable release) {}

    /** {@code blobs} are the manifest's files, in its order, just checked and pinned for as long as the use lasts. */
    public synchronized Use use(String bundleId, Manifest manifest, List<Blob> blobs) throws IOException {
        Tree tree = current.get(bundleId);
        if (tree == null || !tree.isIntact()) {
            Tree damaged = current.remove(bundleId);
            if (damaged != null && !users.containsKey(damaged)) damaged.delete();
            tree = Tree.build(store, directory.resolve(bundleId.substring(0, 16) + "-" + ++built), manifest, blobs);
            current.put(bundleId, tree);
        }
        Tree used = tree;
        users.merge(used, 1, Integer::sum);
        return new Use(used.root(), () -> release(used));
    }

    private synchronized void release(Tree tree) {
        if (users.merge(tree, -1, Integer::sum) > 0) return;
        users.remove(tree);
        if (!current.containsValue(tree)) tree.delete();

        int entries = current.values().stream().mapToInt(Tree::size).sum();
        for (Iterator<Tree> oldest = current.values().iterator();
                oldest.hasNext() && (current.size() > MAX_TREES || entries > SizeLimits.MAX_FILES); ) {
            Tree candidate = oldest.next();
            if (users.containsKey(candidate)) continue;
            oldest.remove();
            entries -= candidate.size();
            candidate.delete();
        }
    }

    private synchronized void dropEvicted() {
        current.values().removeIf(tree -> {
            boolean drop = !users.containsKey(tree) && tree.holdsEvictedFiles();
            if (drop) tree.delete();
            return drop;
        });
    }
}
