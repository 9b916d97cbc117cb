package potluck.share.live;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;

/**
 * A mount's locks. They are real locks on the submitter's files, so they exclude its own ranks too, and they go when this
 * worker's stream does. A lock that is taken is asked for again and again, so that it holds up no other call.
 *
 * <p>A lock may guard mapped memory, of its own file or another. So the kernel's pages are written back before a lock is
 * given up, and forgotten once one is granted.
 */
final class FileLocks {
    private static final Duration LONGEST_LOOK = Duration.ofMillis(500);
    private static final String HOLDER = "h";

    /** The handle that holds one owner's locks, the file through which it first locked, and which of them are shared. */
    record Holder(FileCall.Target handle, OpenFile file, Ranges shared) {}

    private final OpenFile.Mount mount;
    private final FileClient client;

    /** It begins with the locks that an earlier agent had on {@code files}. */
    FileLocks(OpenFile.Mount mount, FileTable files) {
        this.mount = mount;
        client = mount.client();
        mount.notes().all(HOLDER).values().forEach(in -> {
            OpenFile file = files.file(in.getLong());
            file.node.lockHolders.put(
                    in.getLong(), new Holder(FileCall.Target.ofHandle(in.getLong()), file, new Ranges()));
        });
    }

    List<Long> handles(FileTable files) {
        return files.files().stream()
                .flatMap(file -> file.node.lockHolders.values().stream())
                .map(holder -> holder.handle().handle())
                .toList();
    }

    void lock(OpenFile file, FuseFileSystem.Lock lock, boolean waits, FuseAnswer answer) {
        Runnable ask = () -> ask(file, lock, waits, answer, 0);
        // A shared lock may take the place of an exclusive one.
        if (lock.type() != FileCall.EXCLUSIVE && mayHoldLocks(file)) dropPages(file.node, answer, ask);
        else ask.run();
    }

    private static boolean mayHoldLocks(OpenFile file) {
        return file.isLockedWhole || !file.node.lockHolders.isEmpty();
    }

    private void dropPages(Inode locked, FuseAnswer answer, Runnable then) {
        Set<Inode> cached = new LinkedHashSet<>(mount.mapped());
        if (mount.cached().contains(locked)) cached.add(locked);
        answer.dropPages(cached.stream().map(node -> node.number).toList(), then);
    }

    private void ask(OpenFile file, FuseFileSystem.Lock lock, boolean waits, FuseAnswer answer, int tries) {
        Holder holder = file.node.lockHolders.get(lock.owner());
        Consumer<FileReply> then = reply -> {
            if (!reply.failed()) granted(file, lock, answer);
            else if (reply.errno() != Errno.EAGAIN || !waits) answer.fail(reply.errno());
            else if (answer.isInterrupted()) answer.fail(Errno.EINTR);
            else client.after(FileClient.pause(tries), () -> ask(file, lock, true, answer, tries + 1));
        };
        if (lock.whole()) client.send(FileCall.of(new FileOperation.LockWhole(lock.type()), file.target()), then);
        else if (holder != null)
            client.send(
                    FileCall.of(new FileOperation.Lock(lock.type(), lock.first(), lock.last()), holder.handle()), then);
        else if (lock.type() == FileCall.UNLOCKED) answer.done();
        else
            client.sendPastLeases(() -> FileCall.of(new FileOperation.OpenForLocks(), file.target()), reply -> {
                if (reply.failed()) {
                    answer.fail(reply.errno());
                    return;
                }
                FileCall.Target handle = FileCall.Target.ofHandle(reply.result());
                if (file.node.lockHolders.putIfAbsent(lock.owner(), new Holder(handle, file, new Ranges())) != null)
                    client.send(FileCall.of(new FileOperation.Close(), handle), closed -> {});
                else mount.notes().put(HOLDER + handle.handle(), file.number, lock.owner(), handle.handle());
                ask(file, lock, waits, answer, tries);
            });
    }

    private void granted(OpenFile file, FuseFileSystem.Lock lock, FuseAnswer answer) {
        Holder holder = file.node.lockHolders.get(lock.owner());
        if (lock.whole()) file.isLockedWhole = lock.type() != FileCall.UNLOCKED;
        else if (holder != null && lock.type() == FileCall.SHARED)
            holder.shared().add(lock.first(), lock.last());
        else if (holder != null) holder.shared().remove(lock.first(), lock.last());
        file.note();
        file.node.locksChanged();
        if (lock.type() == FileCall.UNLOCKED) answer.done();
        else dropPages(file.node, answer, answer::done);
    }

    void test(OpenFile file, FuseFileSystem.Lock lock, FuseAnswer answer) {
        Holder holder = file.node.lockHolders.get(lock.owner());
        FileOperation test = new FileOperation.TestLock(lock.type(), lock.first(), lock.last());
        client.send(FileCall.of(test, holder == null ? file.target() : holder.handle()), reply -> {
            if (reply.failed()) answer.fail(reply.errno());
            else
                answer.lock(
                        (int) reply.result(),
                        reply.data().getLong(),
                        reply.data().getLong());
        });
    }

    /**
     * A process loses its locks on a file when it closes any descriptor of it. The other locks belong to the open file,
     * and go with its last descriptor. Both must be gone before the rank can tell another that it has closed the file.
     */
    void closing(OpenFile file, long process, FuseAnswer answer, Runnable then) {
        if (!mayHoldLocks(file)) then.run();
        else dropPages(file.node, answer, () -> release(file.node, process, () -> releaseIfLast(file, answer, then)));
    }

    private void releaseIfLast(OpenFile file, FuseAnswer answer, Runnable then) {
        if ((!file.isLockedWhole && ownersThrough(file).isEmpty()) || file.node.isRenumbered) {
            then.run();
            return;
        }
        List<Long> others = file.node.open.stream()
                .filter(other -> !other.equals(file))
                .map(other -> other.opener)
                .toList();
        LastClose last = new LastClose(
                file.node.identity.id(),
                answer.caller(),
                file.opener,
                () -> client.millis() - file.openedAtMillis,
                others);
        client.findOut(last::isCertain, LONGEST_LOOK, false, isLast -> {
            if (!isLast) {
                then.run();
                return;
            }
            releaseAll(file);
            client.send(FileCall.of(new FileOperation.LockWhole(FileCall.UNLOCKED), file.target()), reply -> {
                file.isLockedWhole = false;
                then.run();
            });
        });
    }

    private static List<Long> ownersThrough(OpenFile file) {
        return file.node.lockHolders.entrySet().stream()
                .filter(each -> each.getValue().file().equals(file))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Ends the locks on byte ranges that belong to the open file itself. */
    void releaseAll(OpenFile file) {
        ownersThrough(file).forEach(owner -> release(file.node, owner, () -> {}));
    }

    private void release(Inode node, long owner, Runnable then) {
        Holder holder = node.lockHolders.remove(owner);
        if (holder == null) {
            then.run();
            return;
        }
        mount.notes().remove(HOLDER + holder.handle().handle());
        node.locksChanged();
        // The handle may be a mere copy, whose locks would outlive it.
        client.send(
                FileCall.of(new FileOperation.Lock(FileCall.UNLOCKED, 0, Long.MAX_VALUE), holder.handle()),
                reply -> {});
        client.send(FileCall.of(new FileOperation.Close(), holder.handle()), reply -> {
            holder.file().closed(reply);
            then.run();
        });
    }
}
