package potluck.share.live;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.Quietly;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileStatus;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;

/** Reads and writes one open file. */
final class OpenFile {
    private static final int O_ACCMODE = 3;
    private static final int O_DSYNC = 010000;
    private static final int READ_AHEAD_AFTER_READS = 3;

    /**
     * What the open files of a mount have in common.
     *
     * @param mapped the files whose pages the ranks may change in memory
     * @param sentAhead the bundle of copies, if there is one
     */
    record Mount(
            FileClient client,
            Map<Long, FileLease> leases,
            Set<Inode> mapped,
            Path scratch,
            @Nullable Path sentAhead,
            Consumer<Failure> stopJob) {}

    interface PageChange {
        void apply(MappedPages pages) throws IOException;
    }

    final Inode node;
    /** The id of the thread that opened it. */
    final long opener;

    final long openedAtMillis;
    /** Whether it has a lock of flock(2). */
    boolean isLockedWhole;

    private final Mount mount;
    private final FileClient client;
    private final FileCall.Target target;
    private final boolean writable;
    private final boolean synchronous;
    private final boolean needsFlush;
    private final ReadAhead readAhead;
    private final FileLease lease;
    private final @Nullable SentCopy copy;
    private long nextRead;
    private long streamedBytes;
    private long streamedReads;
    private int unconfirmedWrites;
    // The error of a write that was answered early. The next write, sync or close gives it.
    private int lateErrno;

    OpenFile(Mount mount, Inode node, int flags, long opener, FileReply reply) {
        this.mount = mount;
        this.node = node;
        this.opener = opener;
        client = mount.client();
        openedAtMillis = client.millis();
        target = FileCall.Target.ofHandle(reply.result());
        writable = (flags & O_ACCMODE) != 0;
        synchronous = (flags & O_DSYNC) != 0;
        needsFlush = writable && reply.data().get(FileStatus.BYTES) != 0;
        readAhead = new ReadAhead(client, target);
        Path bundle = mount.sentAhead();
        copy = bundle != null && reply.data().remaining() > FileStatus.BYTES + 1
                ? new SentCopy(client, target, bundle)
                : null;
        lease = new FileLease(client, mount.leases(), target, writable, this::forgetBytes);
        node.open.add(this);
    }

    FileCall.Target target() {
        return target;
    }

    void read(long offset, int size, boolean toCache, FuseAnswer answer) {
        if (offset != nextRead) endStream();
        nextRead = offset + size;
        streamedBytes += size;
        node.isCached |= toCache;
        long writes = node.writes;
        Consumer<FileReply> then = reply -> {
            if (reply.failed()) answer.fail(reply.errno());
            else if (toCache && !rememberPages(offset, reply.data(), size, writes)) answer.fail(Errno.EIO);
            else answer.bytes(reply.data());
        };
        Runnable plainly = () -> client.send(FileCall.of(new FileOperation.Read(offset, size), target), then);
        if (copy != null && !copy.isOutOfDate()) copy.read(offset, size, lease, then, plainly);
        else if (++streamedReads > READ_AHEAD_AFTER_READS && size > 0 && lease.use(size))
            readAhead.read(offset, size, streamedBytes, then);
        else plainly.run();
    }

    private void forgetBytes() {
        readAhead.clear();
        if (copy != null) copy.doubt();
    }

    /** The file's bytes may change. */
    void forgetReads() {
        forgetBytes();
        endStream();
    }

    private void endStream() {
        readAhead.clear();
        streamedBytes = 0;
        streamedReads = 0;
    }

    /** False if the kernel must not have them. {@code writes} is the file's count when they were asked for. */
    private boolean rememberPages(long offset, ByteBuffer bytes, int size, long writes) {
        if (node.open.stream().noneMatch(file -> file.writable)) return true;
        try {
            MappedPages pages = pages();
            if (pages.isChangedByOthers(offset, bytes)) {
                mount.stopJob().accept(LiveFailures.sharedMapping(node));
                return false;
            }
            pages.remember(offset, bytes, size);
            if (node.hasSharedLock() && node.writes == writes) pages.watch(offset, size);
            return true;
        } catch (IOException e) {
            reportLostWrite(Errno.EIO);
            return false;
        }
    }

    private MappedPages pages() throws IOException {
        if (node.pages == null) node.pages = new MappedPages(mount.scratch().resolve("pages-" + node.number));
        mount.mapped().add(node);
        return node.pages;
    }

    /** False if this node's disk failed. */
    boolean changePages(PageChange change) {
        try {
            change.apply(pages());
            return true;
        } catch (IOException e) {
            reportLostWrite(Errno.EIO);
            return false;
        }
    }

    private void reportLostWrite(int errno) {
        mount.stopJob().accept(LiveFailures.lostWrite(node, errno));
    }

    void write(FuseFileSystem.Write write, FuseAnswer answer) {
        forgetReads();
        int size = write.bytes().remaining();
        int flags = write.appends() ? FileCall.APPENDS : 0;
        if (!write.fromCache()) node.noteWrite();
        if (write.fromCache()) writeMapped(write, answer);
        else if (lateErrno != 0) answer.fail(takeLateErrno());
        else if (!synchronous && lease.use(size)) {
            if (client.sendSoon(call(write, flags | FileCall.ANSWERED_EARLY), this::confirm)) unconfirmedWrites++;
            answer.written(size);
        } else client.send(call(write, flags), reply -> answerWrite(reply, answer));
    }

    private FileCall call(FuseFileSystem.Write write, int flags) {
        return FileCall.of(new FileOperation.Write(write.offset(), flags), target)
                .with(write.bytes());
    }

    private static void answerWrite(FileReply reply, FuseAnswer answer) {
        if (reply.failed()) answer.fail(reply.errno());
        else answer.written((int) reply.result());
    }

    private void writeMapped(FuseFileSystem.Write write, FuseAnswer answer) {
        boolean sent = changePages(pages -> client.send(
                FileCall.of(new FileOperation.WriteChanges(write.offset()), target)
                        .with(pages.beforeAndAfter(write.offset(), write.bytes())),
                reply -> {
                    if (reply.failed()) reportLostWrite(reply.errno());
                    else if (reply.data().hasRemaining()) mount.stopJob().accept(LiveFailures.sharedMapping(node));
                    answerWrite(reply, answer);
                }));
        if (!sent) answer.fail(Errno.EIO);
    }

    private void confirm(FileReply reply) {
        unconfirmedWrites--;
        if (!reply.failed()) return;
        lateErrno = reply.errno();
        // No program expects that of a disk, and another has already seen the file without these bytes.
        if (lateErrno == Errno.ETIME) reportLostWrite(lateErrno);
        lease.yieldToOthers();
    }

    private int takeLateErrno() {
        int errno = lateErrno;
        lateErrno = 0;
        return errno;
    }

    void sync(boolean dataOnly, FuseAnswer answer) {
        client.send(
                FileCall.of(new FileOperation.Sync(dataOnly), target),
                reply -> answer.fail(lateErrno != 0 ? takeLateErrno() : reply.errno()));
    }

    /** Answers when all that was written is on the submitter's disk, and no lease is in anybody's way. */
    void flush(FuseAnswer answer) {
        boolean hadLease = lease.isHeldOrAskedFor();
        lease.end();
        if (unconfirmedWrites == 0 && !needsFlush && !hadLease) finishFlush(0, answer);
        else client.send(FileCall.of(new FileOperation.Flush(), target), reply -> finishFlush(reply.errno(), answer));
    }

    private void finishFlush(int errno, FuseAnswer answer) {
        // A program that checks every write may well not check its close, which cannot fail so on a local disk.
        int first = lateErrno != 0 ? takeLateErrno() : errno;
        if (first != 0) reportLostWrite(first);
        answer.fail(first);
    }

    void close() {
        lease.end();
        client.send(FileCall.of(new FileOperation.Close(), target), this::closed);
        node.open.remove(this);
        if (!node.open.isEmpty()) return;
        Quietly.close(node.pages);
        node.pages = null;
        node.isCached = false;
        mount.mapped().remove(node);
    }

    /** A network file system tells of a failed write at the close of any of the file's handles, and perhaps only once. */
    void closed(FileReply reply) {
        if (reply.failed() && writable) reportLostWrite(reply.errno());
    }
}
