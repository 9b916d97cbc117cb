package potluck.share.live;

import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Consumer;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileReply;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;

/**
 * A mount's locks. They are real locks on the submitter's files, so they exclude its own ranks too, and they go when this
 * worker's stream does. A lock that is taken is asked for again and again, so that it holds up no other call.
 */
final class FileLocks {
    private record Owner(long node, long process) {}

    /** The handle that holds an owner's locks, and the file through which it first locked. */
    private record Holder(FileCall.Target handle, OpenFile file) {}

    private final FileClient client;
    private final Map<Owner, Holder> holders = new HashMap<>();

    FileLocks(FileClient client) {
        this.client = client;
    }

    void lock(OpenFile file, FuseFileSystem.Lock lock, boolean waits, FuseAnswer answer, int tries) {
        Owner owner = new Owner(file.node.number, lock.owner());
        Holder holder = holders.get(owner);
        Consumer<FileReply> then = reply -> {
            if (reply.errno() != Errno.EAGAIN || !waits) answer.fail(reply.errno());
            else if (answer.isInterrupted()) answer.fail(Errno.EINTR);
            else client.after(FileClient.pause(tries), () -> lock(file, lock, true, answer, tries + 1));
        };
        if (lock.whole()) client.send(call(FileCall.Kind.LOCK_WHOLE, file.target(), lock), then);
        else if (holder != null) client.send(call(FileCall.Kind.LOCK, holder.handle(), lock), then);
        else if (lock.type() == FileCall.UNLOCKED) answer.done();
        else
            client.sendPastLeases(() -> FileCall.of(FileCall.Kind.OPEN_FOR_LOCKS, file.target()), reply -> {
                if (reply.failed()) {
                    answer.fail(reply.errno());
                    return;
                }
                FileCall.Target handle = FileCall.Target.ofHandle(reply.result());
                if (holders.putIfAbsent(owner, new Holder(handle, file)) != null)
                    client.send(FileCall.of(FileCall.Kind.CLOSE, handle), closed -> {});
                lock(file, lock, waits, answer, tries);
            });
    }

    private static FileCall call(FileCall.Kind kind, FileCall.Target handle, FuseFileSystem.Lock lock) {
        return FileCall.of(kind, handle, lock.type(), lock.first(), lock.last());
    }

    void test(OpenFile file, FuseFileSystem.Lock lock, FuseAnswer answer) {
        Holder holder = holders.get(new Owner(file.node.number, lock.owner()));
        client.send(call(FileCall.Kind.TEST_LOCK, holder == null ? file.target() : holder.handle(), lock), reply -> {
            if (reply.failed()) answer.fail(reply.errno());
            else
                answer.lock(
                        (int) reply.result(),
                        reply.data().getLong(),
                        reply.data().getLong());
        });
    }

    /** A process loses its locks on a file when it closes any descriptor of it. */
    void release(OpenFile file, long process, Runnable then) {
        Holder holder = holders.remove(new Owner(file.node.number, process));
        if (holder == null) then.run();
        else close(holder, then);
    }

    /** The locks that are left belong to the open file itself. */
    void releaseAll(OpenFile file) {
        for (Iterator<Holder> each = holders.values().iterator(); each.hasNext(); ) {
            Holder holder = each.next();
            if (!holder.file().equals(file)) continue;
            each.remove();
            close(holder, () -> {});
        }
    }

    private void close(Holder holder, Runnable then) {
        // The handle may be a mere copy, whose locks would outlive it.
        client.send(
                FileCall.of(FileCall.Kind.LOCK, holder.handle(), FileCall.UNLOCKED, 0, Long.MAX_VALUE), reply -> {});
        client.send(FileCall.of(FileCall.Kind.CLOSE, holder.handle()), reply -> then.run());
    }
}
