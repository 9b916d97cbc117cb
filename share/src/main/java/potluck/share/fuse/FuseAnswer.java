package potluck.share.fuse;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.LongSupplier;
import potluck.core.RawText;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.FileStatus;

/** The answer to one of the kernel's requests. */
public final class FuseAnswer {

    private static final int ATTRIBUTES = 88;
    private static final int ENTRY = 40 + ATTRIBUTES;
    private static final int OPENED = 16;
    private static final int DIRECTORY_ENTRY = 24;
    private static final int DIRECT_IO = 1;
    private static final int KEEP_CACHE = 2;
    private static final int CACHE_DIRECTORY = 8;
    private static final long YEAR_SECONDS = 365L * 24 * 3600;
    private static final long NANOS = 1_000_000_000;
    // Programs size their buffers by this.
    private static final int BLOCK_BYTES = 64 << 10;

    private final FuseServer server;
    private final long unique;
    private final long caller;
    private final boolean lasting;
    private boolean isRepeated;
    private volatile boolean interrupted;

    FuseAnswer(FuseServer server, long unique, long caller, boolean lasting, boolean isRepeated) {
        this.isRepeated = isRepeated;
        this.server = server;
        this.unique = unique;
        this.caller = caller;
        this.lasting = lasting;
    }

    /** The id of the thread that waits for this answer, or 0. */
    public long caller() {
        return caller;
    }

    /** Has the kernel write back and forget what it keeps of those nodes. {@code then} runs in a turn, as a request does. */
    public void dropPages(List<Long> nodes, Runnable then) {
        if (nodes.isEmpty()) then.run();
        else server.dropPages(nodes, then);
    }

    /** The number of the next call that is made for this request, and must not be made twice: the one that an earlier agent gave it, or else {@code fresh}. */
    public long serial(LongSupplier fresh) {
        long earlier = isRepeated ? server.kernel().serialOf(unique) : 0;
        isRepeated = false;
        if (earlier != 0) return earlier;
        long serial = fresh.getAsLong();
        server.kernel().noteSerial(unique, serial);
        return serial;
    }

    /** The reply to that call is among the notes. */
    public void forgetSerial() {
        server.kernel().noteSerial(unique, 0);
    }

    void interrupt() {
        interrupted = true;
    }

    /** Whether the caller got a signal. A request that would wait on should then fail with {@link Errno#EINTR}. */
    public boolean isInterrupted() {
        return interrupted;
    }

    static ByteBuffer body(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
    }

    private void send(int errno, ByteBuffer body) {
        server.send(unique, errno, body);
    }

    /** With 0 it is {@link #done}. */
    public void fail(int errno) {
        send(errno, body(0));
    }

    public void done() {
        fail(0);
    }

    public void bytes(ByteBuffer bytes) {
        send(0, bytes);
    }

    public void written(int count) {
        bytes(body(8).putInt(count).clear());
    }

    public void entry(long node, FileStatus status) {
        bytes(putEntry(body(ENTRY), node, status).clear());
    }

    /** The kernel may keep the name for ever, and with {@code isSettled} the status too. */
    public void fixedEntry(long node, FileStatus status, boolean isSettled) {
        ByteBuffer out = putEntry(body(ENTRY), node, status);
        bytes(out.putLong(16, YEAR_SECONDS)
                .putLong(24, isSettled ? YEAR_SECONDS : 0)
                .clear());
    }

    /** As {@link Errno#ENOENT}, which the kernel may remember if the file system never changes. */
    public void noEntry() {
        entry(0, FileStatus.madeUp(0, 0));
    }

    public void status(FileStatus status) {
        bytes(putStatus(body(16 + ATTRIBUTES).putLong(validSeconds()).putLong(0), status)
                .clear());
    }

    public void openedFile(long file) {
        bytes(body(OPENED)
                .putLong(file)
                .putInt(lasting ? KEEP_CACHE : DIRECT_IO)
                .clear());
    }

    public void openedDirectory(long file) {
        bytes(body(OPENED)
                .putLong(file)
                .putInt(lasting ? KEEP_CACHE | CACHE_DIRECTORY : 0)
                .clear());
    }

    public void created(long node, FileStatus status, long file) {
        bytes(putEntry(body(ENTRY + OPENED), node, status)
                .putLong(file)
                .putInt(DIRECT_IO)
                .clear());
    }

    /** Gives those of {@code entries} that fit in {@code size} bytes. The first has {@code index}. None is the end. */
    public void entries(List<DirectoryPage.Entry> entries, long index, int size) {
        ByteBuffer out = body(size);
        long next = index;
        for (DirectoryPage.Entry entry : entries) {
            byte[] name = RawText.encode(entry.name());
            int end = out.position() + ((DIRECTORY_ENTRY + name.length + 7) & ~7);
            if (end > size) break;
            out.putLong(entry.status().id()).putLong(++next).putInt(name.length);
            out.putInt(shownMode(entry.status()) >> 12).put(name).position(end);
        }
        bytes(out.flip());
    }

    /** {@code counts} are those of {@link potluck.protocol.files.FileOperation.Space}. */
    public void space(int blockBytes, long[] counts) {
        ByteBuffer out = body(80);
        for (long count : counts) out.putLong(count);
        bytes(out.putInt(blockBytes).putInt(255).putInt(blockBytes).clear());
    }

    public void lock(int type, long first, long last) {
        bytes(body(24).putLong(first).putLong(last).putInt(type).clear());
    }

    private long validSeconds() {
        return lasting ? YEAR_SECONDS : 0;
    }

    private ByteBuffer putEntry(ByteBuffer out, long node, FileStatus status) {
        out.putLong(node)
                .putLong(0)
                .putLong(validSeconds())
                .putLong(validSeconds())
                .putLong(0);
        return putStatus(out, status);
    }

    private ByteBuffer putStatus(ByteBuffer out, FileStatus status) {
        long[] times = {status.accessed(), status.modified(), status.changed()};
        out.putLong(status.id()).putLong(status.size()).putLong(status.blocks());
        for (long time : times) out.putLong(Math.floorDiv(time, NANOS));
        for (long time : times) out.putInt((int) Math.floorMod(time, NANOS));
        out.putInt(shownMode(status))
                .putInt(status.links())
                .putInt(server.user())
                .putInt(server.group());
        return out.putInt(0).putInt(BLOCK_BYTES).putInt(0);
    }

    /** The kernel would make a named pipe that only this machine sees, and whoever opened it would wait for ever. */
    private static int shownMode(FileStatus status) {
        return status.isDirectory() || status.isLink() ? status.mode() : FileStatus.FILE | (status.mode() & 07777);
    }
}
