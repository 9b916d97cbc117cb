package potluck.share.live;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import potluck.platform.Quietly;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileStatus;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;

/** Reads and writes one open file. */
final class OpenFile {
    private static final int O_ACCMODE = 3;
    private static final int O_DSYNC = 010000;
    private static final int READ_AHEAD_AFTER_READS = 3;

    /** What the open files of a mount have in common. {@code onLostWrite} gets a path and an errno. */
    record Mount(FileClient client, Map<Long, FileLease> leases, Path scratch, ObjIntConsumer<String> onLostWrite) {}

    interface PageChange {
        void apply(MappedPages pages) throws IOException;
    }

    final Inode node;
    private final Mount mount;
    private final FileClient client;
    private final FileCall.Target target;
    private final boolean writable;
    private final boolean synchronous;
    private final boolean needsFlush;
    private final ReadAhead readAhead;
    private final FileLease lease;
    private long nextRead;
    private long streamedBytes;
    private long streamedReads;
    private int unconfirmedWrites;
    // The error of a write that was answered early. The next write, sync or close gives it.
    private int lateErrno;

    OpenFile(Mount mount, Inode node, int flags, FileReply opened) {
        this.mount = mount;
        this.node = node;
        client = mount.client();
        target = FileCall.Target.ofHandle(opened.result());
        writable = (flags & O_ACCMODE) != 0;
        synchronous = (flags & O_DSYNC) != 0;
        needsFlush = writable && opened.data().get(FileStatus.BYTES) != 0;
        readAhead = new ReadAhead(client, target);
        lease = new FileLease(client, mount.leases(), target, writable, readAhead::clear);
        node.open.add(this);
    }

    FileCall.Target target() {
        return target;
    }

    void read(long offset, int size, boolean toCache, FuseAnswer answer) {
        if (offset != nextRead) forgetReads();
        nextRead = offset + size;
        streamedBytes += size;
        Consumer<FileReply> then = reply -> {
            if (reply.failed()) answer.fail(reply.errno());
            else if (toCache && !rememberPages(offset, reply.data(), size)) answer.fail(Errno.EIO);
            else answer.bytes(reply.data());
        };
        if (++streamedReads > READ_AHEAD_AFTER_READS && size > 0 && lease.use(size))
            readAhead.read(offset, size, streamedBytes, then);
        else client.send(FileCall.of(FileCall.Kind.READ, target, offset, size), then);
    }

    /** The file's bytes may change. */
    void forgetReads() {
        readAhead.clear();
        streamedBytes = 0;
        streamedReads = 0;
    }

    private boolean rememberPages(long offset, ByteBuffer bytes, int size) {
        return node.open.stream().noneMatch(file -> file.writable)
                || changePages(pages -> pages.remember(offset, bytes, size));
    }

    /** False if this node's disk failed. */
    boolean changePages(PageChange change) {
        try {
            if (node.pages == null) node.pages = new MappedPages(mount.scratch().resolve("pages-" + node.number));
            change.apply(node.pages);
            return true;
        } catch (IOException e) {
            mount.onLostWrite().accept(node.path(), Errno.EIO);
            return false;
        }
    }

    void write(FuseFileSystem.Write write, FuseAnswer answer) {
        forgetReads();
        int size = write.bytes().remaining();
        int flags = write.appends() ? FileCall.APPENDS : 0;
        if (write.fromCache()) writeMapped(write, answer);
        else if (lateErrno != 0) answer.fail(takeLateErrno());
        else if (!synchronous && lease.use(size)) {
            if (client.sendSoon(call(write, flags | FileCall.WHOLE_OR_ERROR), this::confirm)) unconfirmedWrites++;
            answer.written(size);
        } else client.send(call(write, flags), reply -> answerWrite(reply, answer));
    }

    private FileCall call(FuseFileSystem.Write write, int flags) {
        return FileCall.of(FileCall.Kind.WRITE, target, write.offset(), flags).with(write.bytes());
    }

    private static void answerWrite(FileReply reply, FuseAnswer answer) {
        if (reply.failed()) answer.fail(reply.errno());
        else answer.written((int) reply.result());
    }

    private void writeMapped(FuseFileSystem.Write write, FuseAnswer answer) {
        boolean sent = changePages(pages -> client.send(
                FileCall.of(FileCall.Kind.WRITE_CHANGES, target, write.offset())
                        .with(pages.beforeAndAfter(write.offset(), write.bytes())),
                reply -> {
                    if (reply.failed()) mount.onLostWrite().accept(node.path(), reply.errno());
                    answerWrite(reply, answer);
                }));
        if (!sent) answer.fail(Errno.EIO);
    }

    private void confirm(FileReply reply) {
        unconfirmedWrites--;
        if (!reply.failed()) return;
        lateErrno = reply.errno();
        lease.yieldToOthers();
    }

    private int takeLateErrno() {
        int errno = lateErrno;
        lateErrno = 0;
        return errno;
    }

    void sync(boolean dataOnly, FuseAnswer answer) {
        client.send(
                FileCall.of(FileCall.Kind.SYNC, target, dataOnly ? 1 : 0),
                reply -> answer.fail(lateErrno != 0 ? takeLateErrno() : reply.errno()));
    }

    /** Answers when all that was written is on the submitter's disk. */
    void flush(FuseAnswer answer) {
        if (unconfirmedWrites == 0 && !needsFlush) finishFlush(0, answer);
        else client.send(FileCall.of(FileCall.Kind.FLUSH, target), reply -> finishFlush(reply.errno(), answer));
    }

    private void finishFlush(int errno, FuseAnswer answer) {
        // A program that checks every write may well not check its close, which cannot fail so on a local disk.
        int first = lateErrno != 0 ? takeLateErrno() : errno;
        if (first != 0) mount.onLostWrite().accept(node.path(), first);
        answer.fail(first);
    }

    void close() {
        lease.end();
        client.send(FileCall.of(FileCall.Kind.CLOSE, target), reply -> {});
        node.open.remove(this);
        if (!node.open.isEmpty()) return;
        Quietly.close(node.pages);
        node.pages = null;
    }
}
