package potluck.share.live;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.FileStatus;
import potluck.share.fuse.FuseFileSystem;

/** The numbers by which the kernel names files. */
final class InodeTable {
    // Calls on it are made by path alone.
    private static final Inode.Identity ANY_DIRECTORY = new Inode.Identity(0, 0, FileStatus.DIRECTORY);

    private final Map<Long, Inode> byNumber = new HashMap<>();
    private final Map<Inode.Identity, Inode> byIdentity = new HashMap<>();
    private final long lastFixed;
    private long last = FuseFileSystem.ROOT;

    /**
     * The directories {@code fixed}, and those above them, keep their numbers whatever the submitter says. The sandbox
     * mounts something on them, and must not be led elsewhere by a link.
     */
    InodeTable(Set<String> fixed) {
        byNumber.put(last, new Inode(last, ANY_DIRECTORY));
        for (String path : fixed) {
            if (path.isEmpty()) continue;
            Inode at = get(FuseFileSystem.ROOT);
            for (String name : path.split("/", -1)) {
                if (!at.children.containsKey(name)) add(ANY_DIRECTORY).moveTo(at, name);
                at = Objects.requireNonNull(at.children.get(name));
            }
        }
        lastFixed = last;
    }

    private Inode add(Inode.Identity identity) {
        Inode node = new Inode(++last, identity);
        byNumber.put(last, node);
        return node;
    }

    Inode get(long number) {
        return Objects.requireNonNull(byNumber.get(number), "a node that the kernel has forgotten");
    }

    boolean isFixed(@Nullable Inode node) {
        return node != null && node.number <= lastFixed;
    }

    /** The caller gives it to the kernel, which counts that. */
    Inode found(Inode parent, String name, FileStatus status) {
        Inode.Identity identity = Inode.Identity.of(status);
        Inode node = byIdentity.get(identity);
        // Others may have moved directories about, so that the names known here would make a circle.
        if (node == null || node.isAbove(parent)) {
            node = add(identity);
            byIdentity.put(identity, node);
        }
        node.moveTo(parent, name);
        node.lookUps++;
        return node;
    }

    /** The node now stands for the file that has taken its name. */
    void replaced(Inode node, FileStatus status) {
        byIdentity.remove(node.identity, node);
        node.identity = Inode.Identity.of(status);
        node.isRenumbered = true;
        byIdentity.putIfAbsent(node.identity, node);
    }

    void renamed(Inode from, String name, Inode to, String newName, boolean exchanged) {
        Inode moved = from.children.get(name);
        Inode other = to.children.get(newName);
        if (moved != null && !moved.isAbove(to)) moved.moveTo(to, newName);
        if (exchanged && other != null && !other.isAbove(from)) other.moveTo(from, name);
    }

    void forget(long number, long count) {
        Inode node = get(number);
        node.lookUps -= count;
        if (node.lookUps > 0 || isFixed(node)) return;
        byNumber.remove(number);
        byIdentity.remove(node.identity, node);
        node.leaveParent();
    }
}
