package potluck.share.live;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileStatus;

/** A file or directory that the kernel knows of, and the name under which it was last found. */
final class Inode {
    /** A number may be used again after its file is deleted. */
    record Identity(long id, long born, int type) {
        static Identity of(FileStatus status) {
            return new Identity(status.id(), status.born(), status.type());
        }
    }

    final long number;
    final List<OpenFile> open = new ArrayList<>(0);
    final Map<String, Inode> children = new HashMap<>(0);
    /** By the kernel's number for the owner, which is a process or an open file. */
    final Map<Long, FileLocks.Holder> lockHolders = new HashMap<>(0);

    Identity identity;
    /** Whether it has come to stand for another file, so that the kernel may know it by the old one's number. */
    boolean isRenumbered;

    /** How often this node has written to it otherwise than through a mapping. */
    long writes;

    @Nullable
    Inode parent;

    String name = "";
    long lookUps;

    /** As it was last looked up. Only its type may be relied on, and only until the submitter has been asked. */
    @Nullable
    FileStatus lastSeen;

    /** Whether another has had to wait for its lease. */
    boolean isContended;

    RecentStatus.@Nullable Seen recent;

    @Nullable
    MappedPages pages;

    Inode(long number, Identity identity) {
        this.number = number;
        this.identity = identity;
    }

    String path() {
        Deque<String> names = new ArrayDeque<>();
        for (Inode at = this; at.parent != null; at = at.parent) names.push(at.name);
        return String.join("/", names);
    }

    /** An open file is found even if it has been renamed or deleted. */
    FileCall.Target target() {
        return open.isEmpty()
                ? FileCall.Target.ofPath(path(), identity.id())
                : open.get(0).target();
    }

    /** Whatever has its name now: another node may replace a file between the kernel's look and its use. */
    FileCall.Target targetOrSuccessor() {
        return open.isEmpty() && identity.type() != FileStatus.DIRECTORY ? FileCall.Target.ofPath(path(), 0) : target();
    }

    boolean hasSharedLock() {
        return lockHolders.values().stream().anyMatch(holder -> !holder.shared().isEmpty());
    }

    void locksChanged() {
        if (pages != null && !hasSharedLock()) pages.stopWatching();
    }

    void noteWrite() {
        writes++;
        if (pages != null) pages.stopWatching();
    }

    boolean isAbove(Inode other) {
        for (Inode at = other; at != null; at = at.parent) {
            if (at.number == number) return true;
        }
        return false;
    }

    void leaveParent() {
        if (parent != null) parent.children.remove(name, this);
    }

    void moveTo(Inode directory, String newName) {
        leaveParent();
        parent = directory;
        name = newName;
        directory.children.put(newName, this);
    }
}
