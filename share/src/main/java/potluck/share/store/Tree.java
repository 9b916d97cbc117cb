package potluck.share.store;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.RawPaths;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.Manifest;
import potluck.share.content.Stamp;

/** One bundle as a directory of hard links into the store. It is never changed, only replaced. */
final class Tree {
    private static final Logger LOG = LoggerFactory.getLogger(Tree.class);

    private record Link(String path, Blob blob, long inode) {}

    private final Store store;
    private final Path root;
    private final List<Link> links = new ArrayList<>();

    /** Of what the store does not watch: the directories, and files that had to be copied. */
    private final Map<Path, Stamp> stamps = new HashMap<>();

    private Tree(Store store, Path root) {
        this.store = store;
        this.root = root;
    }

    /** {@code blobs} are the manifest's files, in its order, whole and pinned. */
    static Tree build(Store store, Path root, Manifest manifest, List<Blob> blobs) throws IOException {
        Tree tree = new Tree(store, root);
        try {
            List<Path> directories = new ArrayList<>(List.of(Files.createDirectory(root)));
            for (String path : manifest.directories())
                directories.add(Files.createDirectory(RawPaths.resolve(root, path)));
            for (int i = 0; i < blobs.size(); i++) {
                Failures.stopIfInterrupted();
                tree.add(manifest.files().get(i).path(), blobs.get(i));
            }
            manifest.createLinks(root, Failures::stopIfInterrupted);
            for (Path directory : directories) tree.stamps.put(directory, Disk.seal(directory, 0755));
            return tree;
        } catch (IOException | RuntimeException e) {
            Disk.deleteQuietly(root);
            throw e;
        }
    }

    private void add(String path, Blob blob) throws IOException {
        Path file = RawPaths.resolve(root, path);
        try {
            store.changeLinks(blob, () -> Files.createLink(file, store.path(blob.key)));
            links.add(new Link(path, blob, Stamp.of(file).inode()));
        } catch (FileSystemException noLink) {
            // The file system has no hard links, or this file has as many as it may.
            Files.copy(store.path(blob.key), file);
            stamps.put(file, Disk.seal(file, blob.mode()));
        }
    }

    Path root() {
        return root;
    }

    int size() {
        return links.size() + stamps.size();
    }

    /** Whether no job has altered it, given that the store has just checked its files. */
    boolean isIntact() {
        return hasItsShape() && links.stream().allMatch(link -> store.hasInode(link.blob(), link.inode()));
    }

    boolean holdsEvictedFiles() {
        return links.stream().anyMatch(link -> store.isEvicted(link.blob()));
    }

    void delete() {
        try {
            // Where a job has put a symbolic link in a directory's place, these paths lead out of the tree.
            if (hasItsShape()) {
                for (Link link : links)
                    store.changeLinks(link.blob(), () -> Files.delete(RawPaths.resolve(root, link.path())));
            }
        } catch (IOException e) {
            LOG.debug("cannot unlink the files of {} one by one", root, e);
        }
        Disk.deleteQuietly(root);
    }

    private boolean hasItsShape() {
        return stamps.entrySet().stream().allMatch(entry -> entry.getValue().matches(entry.getKey()));
    }
}
