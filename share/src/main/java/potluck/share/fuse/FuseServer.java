package potluck.share.fuse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import potluck.core.RawText;
import potluck.platform.time.Scheduler;
import potluck.platform.time.TaskQueue;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;

/** Reads the kernel's requests, and hands each to a file system. */
public final class FuseServer {

    // The kernel keeps every name that it has met until its own memory runs short, and a file system must do the same.
    private static final int REQUESTS_BETWEEN_FORGETTING = 20_000;

    private static final int MAJOR = 7;
    private static final int MINOR = 39;

    private static final int LOOKUP = 1;
    private static final int FORGET = 2;
    private static final int GETATTR = 3;
    private static final int SETATTR = 4;
    private static final int READLINK = 5;
    private static final int SYMLINK = 6;
    private static final int MKNOD = 8;
    private static final int MKDIR = 9;
    private static final int UNLINK = 10;
    private static final int RMDIR = 11;
    private static final int RENAME = 12;
    private static final int LINK = 13;
    private static final int OPEN = 14;
    private static final int READ = 15;
    private static final int WRITE = 16;
    private static final int STATFS = 17;
    private static final int RELEASE = 18;
    private static final int FSYNC = 20;
    private static final int FLUSH = 25;
    private static final int INIT = 26;
    private static final int OPENDIR = 27;
    private static final int READDIR = 28;
    private static final int RELEASEDIR = 29;
    private static final int FSYNCDIR = 30;
    private static final int GETLK = 31;
    private static final int SETLK = 32;
    private static final int SETLKW = 33;
    private static final int ACCESS = 34;
    private static final int CREATE = 35;
    private static final int INTERRUPT = 36;
    private static final int BATCH_FORGET = 42;
    private static final int FALLOCATE = 43;
    private static final int RENAME2 = 45;

    private static final long ASYNC_READ = 1;
    private static final long POSIX_LOCKS = 1 << 1;
    private static final long ATOMIC_O_TRUNC = 1 << 3;
    private static final long BIG_WRITES = 1 << 5;
    private static final long FLOCK_LOCKS = 1 << 10;
    private static final long AUTO_INVAL_DATA = 1 << 12;
    private static final long PARALLEL_DIROPS = 1 << 18;
    private static final long HANDLE_KILLPRIV = 1 << 19;
    private static final long MAX_PAGES = 1 << 22;
    private static final long CACHE_SYMLINKS = 1 << 23;
    private static final long INIT_EXT = 1 << 30;
    private static final long DIRECT_IO_ALLOW_MMAP = 1L << 36;
    private static final long ALWAYS = ASYNC_READ | BIG_WRITES | PARALLEL_DIROPS | MAX_PAGES | INIT_EXT;
    private static final long IF_CHANGING =
            POSIX_LOCKS | FLOCK_LOCKS | ATOMIC_O_TRUNC | AUTO_INVAL_DATA | HANDLE_KILLPRIV | DIRECT_IO_ALLOW_MMAP;

    private static final int SET_MODE = 1;
    private static final int SET_USER = 2;
    private static final int SET_GROUP = 4;
    private static final int SET_SIZE = 8;
    private static final int SET_ACCESSED = 16;
    private static final int SET_MODIFIED = 32;
    private static final int SET_OF_FILE = 64;
    private static final int SET_ACCESSED_NOW = 128;
    private static final int SET_MODIFIED_NOW = 256;

    private static final int READ_HAS_OWNER = 2;
    private static final int WRITE_FROM_CACHE = 1;
    private static final int O_APPEND = 02000;

    private final FuseMount kernel;
    private final TaskQueue drops;
    private final FuseFileSystem files;
    private final int user;
    private final int group;
    private final Map<Long, FuseAnswer> unanswered = new ConcurrentHashMap<>();

    /** Every file appears to belong to {@code user} and {@code group}. */
    public FuseServer(FuseMount kernel, FuseFileSystem files, Scheduler scheduler, int user, int group) {
        this.kernel = kernel;
        drops = new TaskQueue(scheduler);
        this.files = files;
        this.user = user;
        this.group = group;
    }

    int user() {
        return user;
    }

    FuseMount kernel() {
        return kernel;
    }

    /** On another thread, since the kernel makes requests meanwhile. */
    void dropPages(List<Long> nodes, Runnable then) {
        drops.add(() -> {
            try {
                for (long node : nodes) kernel.dropPages(node);
                files.inTurn(then);
            } catch (IOException e) {
                // The reader of requests finds the same.
            }
        });
    }

    int group() {
        return group;
    }

    /** Ends with an exception when the mount is gone or paused, or when the file system cannot go on. */
    public void serve() throws IOException {
        try {
            List<ByteBuffer> left = kernel.takeUp();
            List<Long> serials = left.stream()
                    .map(request -> kernel.serialOf(request.getLong(8)))
                    .toList();
            files.inTurn(() -> files.takeUp(serials, () -> left.forEach(request -> handle(request, true))));
            for (long count = 1; ; count++) {
                if (count % REQUESTS_BETWEEN_FORGETTING == 0 && !files.neverChanges()) kernel.forgetUnused();
                ByteBuffer request = kernel.read();
                files.inTurn(() -> {
                    handle(request, false);
                    kernel.vacateSlot(unanswered.containsKey(request.getLong(8)));
                });
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    void send(long unique, int errno, ByteBuffer body) {
        if (kernel.send(unique, errno, body)) unanswered.remove(unique);
    }

    private void handle(ByteBuffer request, boolean isRepeated) {
        int operation = request.getInt(4);
        long unique = request.getLong(8);
        long node = request.getLong(16);
        ByteBuffer in = request.slice(FuseMount.REQUEST_HEADER, request.limit() - FuseMount.REQUEST_HEADER)
                .order(ByteOrder.nativeOrder());
        if (isRepeated && (operation == FORGET || operation == BATCH_FORGET || operation == INTERRUPT))
            kernel.settle(unique);
        switch (operation) {
            case FORGET -> files.forget(node, in.getLong());
            case BATCH_FORGET -> {
                for (in.position(8); in.hasRemaining(); ) files.forget(in.getLong(), in.getLong());
            }
            case INTERRUPT -> Optional.ofNullable(unanswered.get(in.getLong())).ifPresent(FuseAnswer::interrupt);
            default -> {
                FuseAnswer answer = new FuseAnswer(this, unique, request.getInt(32), files.neverChanges(), isRepeated);
                unanswered.put(unique, answer);
                files.calledBy(answer.caller());
                ask(operation, node, in, answer);
            }
        }
    }

    private void ask(int operation, long node, ByteBuffer in, FuseAnswer answer) {
        switch (operation) {
            case INIT -> agree(in, answer);
            case LOOKUP -> files.lookUp(node, name(in), answer);
            case GETATTR -> files.getStatus(node, (in.getInt(0) & 1) == 0 ? -1 : in.getLong(8), answer);
            case SETATTR -> change(node, in, answer);
            case READLINK -> files.readLink(node, answer);
            case SYMLINK -> files.makeSymbolicLink(node, name(in), name(in), answer);
            case MKNOD -> answer.fail(Errno.EPERM);
            case MKDIR -> files.makeDirectory(node, name(in.position(8)), in.getInt(0), answer);
            case UNLINK, RMDIR -> files.remove(node, name(in), operation == RMDIR, answer);
            case RENAME -> files.rename(node, name(in.position(8)), in.getLong(0), name(in), 0, answer);
            case RENAME2 -> files.rename(node, name(in.position(16)), in.getLong(0), name(in), in.getInt(8), answer);
            case LINK -> files.makeHardLink(in.getLong(), node, name(in), answer);
            case OPEN -> files.open(node, in.getInt(), answer);
            case CREATE -> files.create(node, name(in.position(16)), in.getInt(0), in.getInt(4), answer);
            case READ ->
                files.read(node, in.getLong(), in.getLong(), in.getInt(), (in.getInt() & READ_HAS_OWNER) == 0, answer);
            case WRITE -> files.write(in.getLong(0), write(in), answer);
            case FALLOCATE -> files.allocate(in.getLong(), in.getLong(), in.getLong(), in.getInt(), answer);
            case FLUSH -> files.flush(in.getLong(0), in.getLong(16), answer);
            case FSYNC, FSYNCDIR -> files.sync(node, in.getLong(), (in.getInt() & 1) != 0, answer);
            case RELEASE, RELEASEDIR -> {
                files.release(in.getLong());
                answer.done();
            }
            case OPENDIR -> files.openDirectory(node, answer);
            case READDIR -> files.readDirectory(node, in.getLong(), in.getLong(), in.getInt(), answer);
            case STATFS -> files.space(answer);
            case ACCESS -> files.access(node, in.getInt(), answer);
            case GETLK -> files.testLock(in.getLong(0), lock(in), answer);
            case SETLK, SETLKW -> files.lock(in.getLong(0), lock(in), operation == SETLKW, answer);
            // The kernel then does without, or does it by other calls.
            default -> answer.fail(Errno.ENOSYS);
        }
    }

    private void agree(ByteBuffer in, FuseAnswer answer) {
        long offered = Integer.toUnsignedLong(in.getInt(12));
        if ((offered & INIT_EXT) != 0) offered |= (long) in.getInt(16) << 32;
        long flags = offered & (ALWAYS | (files.neverChanges() ? CACHE_SYMLINKS : IF_CHANGING));
        // A buffer that does not begin with a page touches one more.
        short pages = FileCall.MAX_DATA / 4096 + 1;
        ByteBuffer out = FuseAnswer.body(64)
                .putInt(MAJOR)
                .putInt(Math.min(MINOR, in.getInt(4)))
                .putInt(in.getInt(8));
        out.putInt((int) flags)
                .putInt(0)
                .putInt(FileCall.MAX_DATA)
                .putInt(1)
                .putShort(pages)
                .putShort((short) 0);
        answer.bytes(out.putInt((int) (flags >> 32)).clear());
    }

    private static String name(ByteBuffer in) {
        int start = in.position();
        int end = start;
        while (in.get(end) != 0) end++;
        in.position(end + 1);
        return RawText.decode(in.array(), in.arrayOffset() + start, end - start);
    }

    private static FuseFileSystem.Write write(ByteBuffer in) {
        boolean fromCache = (in.getInt(20) & WRITE_FROM_CACHE) != 0;
        boolean appends = !fromCache && (in.getInt(32) & O_APPEND) != 0;
        return new FuseFileSystem.Write(in.getLong(8), in.slice(40, in.getInt(16)), appends, fromCache);
    }

    private static FuseFileSystem.Lock lock(ByteBuffer in) {
        return new FuseFileSystem.Lock(
                in.getLong(8), in.getInt(32), in.getLong(16), in.getLong(24), (in.getInt(40) & 1) != 0);
    }

    private void change(long node, ByteBuffer in, FuseAnswer answer) {
        int what = in.getInt(0);
        if (((what & SET_USER) != 0 && in.getInt(76) != user) || ((what & SET_GROUP) != 0 && in.getInt(80) != group)) {
            answer.fail(Errno.EPERM);
            return;
        }
        long file = (what & SET_OF_FILE) == 0 ? -1 : in.getLong(8);
        var change = new FileOperation.Change(
                (what & SET_MODE) == 0 ? -1 : in.getInt(68),
                (what & SET_SIZE) == 0 ? -1 : in.getLong(16),
                time(what & SET_ACCESSED, what & SET_ACCESSED_NOW, in.getLong(32), in.getInt(56)),
                time(what & SET_MODIFIED, what & SET_MODIFIED_NOW, in.getLong(40), in.getInt(60)));
        files.change(node, file, change, answer);
    }

    private static long time(int isSet, int isNow, long seconds, int nanos) {
        if (isSet == 0) return FileCall.KEEP_TIME;
        long most = Long.MAX_VALUE / 1_000_000_000 - 1;
        return isNow != 0 ? FileCall.TIME_NOW : Math.max(-most, Math.min(most, seconds)) * 1_000_000_000 + nanos;
    }
}
