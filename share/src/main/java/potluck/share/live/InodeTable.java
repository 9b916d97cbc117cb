package potluck.share.live;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.FileStatus;
import potluck.share.fuse.FuseFileSystem;

/** The numbers by which the kernel names files. */
final class InodeTable {
    // Calls on it are made by path alone.
    private static final Inode.Identity ANY_DIRECTORY = new Inode.Identity(0, 0, FileStatus.DIRECTORY);

    private static final String NODE = "i";
    private static final String LAST_NUMBER = "I";
    // How often the kernel has been given the nodes of an earlier agent is not known, so they stay.
    private static final long UNCOUNTED = Long.MAX_VALUE / 2;

    private final Map<Long, Inode> byNumber = new HashMap<>();
    private final Map<Inode.Identity, Inode> byIdentity = new HashMap<>();
    private final long lastFixed;
    private final LastingMap notes;
    private long last = FuseFileSystem.ROOT;

    /**
     * The directories {@code fixed}, and those above them, keep their numbers whatever the submitter says. The sandbox
     * mounts something on them, and must not be led elsewhere by a link.
     */
    InodeTable(Set<String> fixed, LastingMap notes) {
        this.notes = notes;
        byNumber.put(last, new Inode(last, ANY_DIRECTORY));
        for (String path : new TreeSet<>(fixed)) {
            if (path.isEmpty()) continue;
            Inode at = get(FuseFileSystem.ROOT);
            for (String name : path.split("/", -1)) {
                if (!at.children.containsKey(name)) add(ANY_DIRECTORY).moveTo(at, name);
                at = Objects.requireNonNull(at.children.get(name));
            }
        }
        lastFixed = last;
        takeUp();
    }

    private void takeUp() {
        ByteBuffer noted = notes.get(LAST_NUMBER);
        if (noted != null) last = noted.getLong();
        Map<Inode, Long> parents = new LinkedHashMap<>();
        notes.all(NODE).forEach((number, in) -> {
            Inode node = new Inode(
                    Long.parseLong(number), new Inode.Identity(in.getLong(), in.getLong(), (int) in.getLong()));
            node.isRenumbered = in.getLong() != 0;
            parents.put(node, in.getLong());
            node.name = RawText.decode(in);
            node.lookUps = UNCOUNTED;
            byNumber.put(node.number, node);
            byIdentity.put(node.identity, node);
        });
        // An open file may outlast its directory. No path has a name with a slash at its end.
        Inode gone = new Inode(0, ANY_DIRECTORY);
        gone.parent = get(FuseFileSystem.ROOT);
        gone.name = "/";
        parents.forEach((node, parent) -> node.moveTo(byNumber.getOrDefault(parent, gone), node.name));
    }

    private void note(Inode node) {
        Inode.Identity identity = node.identity;
        notes.put(
                NODE + node.number,
                LastingMap.numbers(
                        identity.id(),
                        identity.born(),
                        identity.type(),
                        node.isRenumbered ? 1 : 0,
                        Objects.requireNonNull(node.parent).number),
                ByteBuffer.wrap(RawText.encode(node.name)));
    }

    private void move(Inode node, Inode directory, String name) {
        boolean isNews = !directory.equals(node.parent) || !name.equals(node.name);
        node.moveTo(directory, name);
        if (isNews) note(node);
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
            notes.put(LAST_NUMBER, last);
        }
        move(node, parent, name);
        node.lastSeen = status;
        node.lookUps++;
        return node;
    }

    /** The node now stands for the file that has taken its name. */
    void replaced(Inode node, FileStatus status) {
        byIdentity.remove(node.identity, node);
        node.identity = Inode.Identity.of(status);
        node.isRenumbered = true;
        byIdentity.putIfAbsent(node.identity, node);
        node.lastSeen = status;
        note(node);
    }

    void renamed(Inode from, String name, Inode to, String newName, boolean exchanged) {
        Inode moved = from.children.get(name);
        Inode other = to.children.get(newName);
        if (moved != null && !moved.isAbove(to)) move(moved, to, newName);
        if (exchanged && other != null && !other.isAbove(from)) move(other, from, name);
    }

    void forget(long number, long count) {
        Inode node = byNumber.get(number);
        // An earlier agent may have read this request too.
        if (node == null) return;
        node.lookUps -= count;
        if (node.lookUps > 0 || isFixed(node)) return;
        byNumber.remove(number);
        notes.remove(NODE + number);
        byIdentity.remove(node.identity, node);
        node.leaveParent();
    }
}
