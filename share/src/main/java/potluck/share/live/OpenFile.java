package potluck.share.live;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.OpenedFile;
import potluck.share.fuse.FuseAnswer;
import potluck.share.fuse.FuseFileSystem;

/** Reads and writes one open file. */
final class OpenFile {
    private static final int O_ACCMODE = 3;
    private static final int O_DSYNC = 010000;
    private static final int READ_AHEAD_AFTER_READS = 3;
    private static final String FILE = "f";
    private static final String EARLY_WRITE = "w";

    /**
     * What the open files of a mount have in common.
     *
     * @param cached the files of which the kernel may have pages
     * @param mapped the files whose pages the ranks may change in memory
     * @param sentAhead the bundle of copies, if there is one
     */
    record Mount(
            FileClient client,
            LastingMap notes,
            FileLeases leases,
            Set<Inode> cached,
            Set<Inode> mapped,
            Path scratch,
            @Nullable Path sentAhead,
            Consumer<Failure> stopJob) {}

    interface PageChange {
        void apply(MappedPages pages) throws IOException;
    }

    final long number;
    final Inode node;
    /** The id of the thread that opened it. */
    final long opener;

    long openedAtMillis;
    /** Whether it has a lock of flock(2). */
    boolean isLockedWhole;

    private final Mount mount;
    private final FileClient client;
    private final FileCall.Target target;
    private final int flags;
    private final boolean writable;
    private final boolean synchronous;
    private final boolean needsFlush;
    private final ReadAhead readAhead;
    private final FileLease lease;
    private final @Nullable SentCopy copy;
    // They hold for as long as the lease does that came with them.
    private @Nullable ByteBuffer firstBytes;
    private long sizeAtFirst;
    private long nextRead;
    private long streamedBytes;
    private long streamedReads;
    private int unconfirmedWrites;
    // The kernel cuts a long write into pieces, and makes no other write to the file between them.
    private boolean isInLongAppend;
    // The error of a write that was answered early. The next write, sync or close gives it.
    private int lateErrno;

    private OpenFile(
            Mount mount,
            long number,
            Inode node,
            int flags,
            long opener,
            long handle,
            boolean needsFlush,
            boolean hasCopy) {
        this.mount = mount;
        this.number = number;
        this.node = node;
        this.flags = flags;
        this.opener = opener;
        client = mount.client();
        openedAtMillis = client.millis();
        target = FileCall.Target.ofHandle(handle);
        writable = !onlyReads(flags);
        synchronous = (flags & O_DSYNC) != 0;
        this.needsFlush = writable && needsFlush;
        readAhead = new ReadAhead(client, target);
        Path bundle = mount.sentAhead();
        copy = bundle != null && hasCopy ? new SentCopy(client, target, bundle) : null;
        lease = new FileLease(mount, node, target, writable, this::forgetBytes);
        node.open.add(this);
    }

    static OpenFile opened(Mount mount, long number, Inode node, FileTable.Asked asked, OpenedFile reply) {
        OpenFile file = new OpenFile(
                mount,
                number,
                node,
                asked.flags(),
                asked.thread(),
                reply.handle(),
                reply.needsFlush(),
                reply.copy() != OpenedFile.Copy.NONE);
        if (reply.leaseSeconds() == 0) return file;
        file.lease.granted(asked.atMillis(), reply.leaseSeconds());
        if (file.copy != null && reply.copy() == OpenedFile.Copy.CURRENT) file.copy.confirm(node.path());
        file.firstBytes = new FileReply(0, reply.firstBytes()).copy().data();
        file.sizeAtFirst = reply.status().size();
        return file;
    }

    /** For the next agent. */
    void note() {
        mount.notes()
                .put(
                        FILE + number,
                        node.number,
                        flags,
                        opener,
                        target.handle(),
                        needsFlush ? 1 : 0,
                        isLockedWhole ? 1 : 0,
                        lateErrno,
                        openedAtMillis);
    }

    /** Those that an earlier agent had open. */
    static List<OpenFile> noted(Mount mount, InodeTable nodes) {
        List<OpenFile> files = new ArrayList<>();
        mount.notes().all(FILE).forEach((number, in) -> {
            OpenFile file = new OpenFile(
                    mount,
                    Long.parseLong(number),
                    nodes.get(in.getLong()),
                    (int) in.getLong(),
                    in.getLong(),
                    in.getLong(),
                    in.getLong() != 0,
                    false);
            file.isLockedWhole = in.getLong() != 0;
            file.lateErrno = (int) in.getLong();
            file.openedAtMillis = in.getLong();
            mount.cached().add(file.node);
            if (Files.exists(file.pagesFile())) file.changePages(pages -> {});
            files.add(file);
        });
        return files;
    }

    /** Those that an earlier agent had answered, and the submitter had not. */
    static void sendEarlyWritesAgain(Mount mount, FileTable files) {
        mount.notes().all(EARLY_WRITE).forEach((serial, in) -> {
            OpenFile file = files.file(in.getLong());
            FileCall write = FileCall.of(new FileOperation.Write(in.getLong(), in.getLong()), file.target)
                    .with(in.slice())
                    .numbered(Long.parseLong(serial));
            file.client.send(write, file.confirmation(write.serial()));
        });
    }

    /** An earlier agent may have had one. */
    void endEarlierLease() {
        lease.end(() -> {});
    }

    void endLease() {
        lease.end();
    }

    static boolean onlyReads(int flags) {
        return (flags & O_ACCMODE) == 0;
    }

    boolean isOpenAs(int otherFlags) {
        return ((flags ^ otherFlags) & (O_ACCMODE | O_DSYNC)) == 0;
    }

    FileCall.Target target() {
        return target;
    }

    void read(long offset, int size, boolean toCache, FuseAnswer answer) {
        if (offset != nextRead) endStream();
        nextRead = offset + size;
        streamedBytes += size;
        if (toCache) mount.cached().add(node);
        long writes = node.writes;
        Consumer<FileReply> then = reply -> {
            if (reply.failed()) answer.fail(reply.errno());
            else if (toCache && !rememberPages(offset, reply.data(), size, writes)) answer.fail(Errno.EIO);
            else answer.bytes(reply.data());
        };
        Runnable plainly = () -> client.send(FileCall.of(new FileOperation.Read(offset, size), target), then);
        ByteBuffer first = amongFirstBytes(offset, size);
        if (first != null) then.accept(new FileReply(first.remaining(), first));
        else if (copy != null && !copy.isOutOfDate()) copy.read(offset, size, lease, then, plainly);
        else if (++streamedReads > READ_AHEAD_AFTER_READS && size > 0 && lease.use(size))
            readAhead.read(offset, size, streamedBytes, then);
        else plainly.run();
    }

    private @Nullable ByteBuffer amongFirstBytes(long offset, int size) {
        ByteBuffer first = firstBytes;
        if (first == null || (offset + size > first.limit() && first.limit() != sizeAtFirst) || !lease.use(size))
            return null;
        int from = (int) Math.min(offset, first.limit());
        return first.slice(from, Math.min(size, first.limit() - from));
    }

    private void forgetBytes() {
        firstBytes = null;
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

    private Path pagesFile() {
        return mount.scratch().resolve("pages-" + node.number);
    }

    private MappedPages pages() throws IOException {
        if (node.pages == null) node.pages = new MappedPages(pagesFile());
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
        int how = write.appends() ? FileCall.APPENDS | (isInLongAppend ? FileCall.CONTINUES : 0) : 0;
        isInLongAppend = write.appends() && size == FileCall.MAX_DATA;
        if (!write.fromCache()) node.noteWrite();
        if (write.fromCache()) writeMapped(write, answer);
        else if (lateErrno != 0) answer.fail(takeLateErrno());
        else if (!synchronous && lease.use(size)) {
            long serial = client.nextSerial();
            how |= FileCall.ANSWERED_EARLY;
            mount.notes().put(EARLY_WRITE + serial, LastingMap.numbers(number, write.offset(), how), write.bytes());
            client.sendSoon(call(write, how).numbered(serial), confirmation(serial));
            answer.written(size);
        } else client.change(call(write, how), answer, reply -> answerWrite(reply, answer));
    }

    private FileCall call(FuseFileSystem.Write write, int how) {
        return FileCall.of(new FileOperation.Write(write.offset(), how), target).with(write.bytes());
    }

    private void answerWrite(FileReply reply, FuseAnswer answer) {
        if (reply.failed() && reply.errno() == Errno.EILSEQ) reportLostWrite(Errno.EILSEQ);
        if (reply.failed()) answer.fail(reply.errno());
        else answer.written((int) reply.result());
    }

    private void writeMapped(FuseFileSystem.Write write, FuseAnswer answer) {
        boolean sent = changePages(pages -> {
            ByteBuffer both = pages.beforeAndAfter(write.offset(), write.bytes());
            int length = both.remaining() / 2;
            client.change(
                    FileCall.of(new FileOperation.WriteChanges(write.offset()), target)
                            .with(both),
                    answer,
                    reply -> {
                        changePages(same -> same.remember(write.offset(), both.slice(length, length), length));
                        if (reply.failed()) reportLostWrite(reply.errno());
                        else if (reply.data().hasRemaining()) mount.stopJob().accept(LiveFailures.sharedMapping(node));
                        answerWrite(reply, answer);
                    });
        });
        if (!sent) answer.fail(Errno.EIO);
    }

    private Consumer<FileReply> confirmation(long serial) {
        unconfirmedWrites++;
        return reply -> {
            unconfirmedWrites--;
            mount.notes().remove(EARLY_WRITE + serial);
            if (reply.failed()) failLate(reply.errno());
        };
    }

    private void failLate(int errno) {
        lateErrno = errno;
        note();
        // No program expects that of a disk, and another has already seen the file without these bytes.
        if (lateErrno == Errno.ETIME || lateErrno == Errno.EILSEQ) reportLostWrite(lateErrno);
        lease.yieldToOthers();
    }

    private int takeLateErrno() {
        int errno = lateErrno;
        lateErrno = 0;
        note();
        return errno;
    }

    void sync(boolean dataOnly, FuseAnswer answer) {
        client.sync(target, dataOnly, errno -> answer.fail(lateErrno != 0 ? takeLateErrno() : errno));
    }

    /** Answers when all that was written is on the submitter's disk, and no lease is in anybody's way. */
    void flush(FuseAnswer answer) {
        if (needsFlush) {
            lease.end();
            client.send(FileCall.of(new FileOperation.Flush(), target), reply -> finishFlush(reply.errno(), answer));
        } else if (unconfirmedWrites > 0 || lease.isHeldOrAskedFor()) lease.end(() -> finishFlush(0, answer));
        else finishFlush(0, answer);
    }

    private void finishFlush(int errno, FuseAnswer answer) {
        // A program that checks every write may well not check its close, which cannot fail so on a local disk.
        int first = lateErrno != 0 ? takeLateErrno() : errno;
        if (first != 0) reportLostWrite(first);
        answer.fail(first);
    }

    void close() {
        lease.end();
        mount.notes().remove(FILE + number);
        client.sendAside(FileCall.of(new FileOperation.Close(), target), this::closed);
        node.open.remove(this);
        if (!node.open.isEmpty()) return;
        if (node.pages != null) node.pages.delete();
        node.pages = null;
        mount.cached().remove(node);
        mount.mapped().remove(node);
    }

    /** A network file system tells of a failed write at the close of any of the file's handles, and perhaps only once. */
    void closed(FileReply reply) {
        if (reply.failed() && writable) reportLostWrite(reply.errno());
    }
}
