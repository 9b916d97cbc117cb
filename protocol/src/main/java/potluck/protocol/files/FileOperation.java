package potluck.protocol.files;

import java.net.ProtocolException;

/**
 * What a {@link FileCall} does to its target. One that makes or changes something gives a {@link FileStatus}. One that
 * would have to wait for a lease to end gives {@link Errno#EINPROGRESS}, and is to be made again. On the wire it is a
 * letter and four numbers, as in {@code native/src/files.h}.
 */
public sealed interface FileOperation {
    /** Gives a {@link FileStatus}. */
    record Look() implements FileOperation {}

    /** Gives a {@link DirectoryPage}. {@code listing} is that of the page before, or 0 for the first. */
    record ListPage(long listing) implements FileOperation {}

    record ReadLink() implements FileOperation {}

    /** As access(2). */
    record Access(long mask) implements FileOperation {}

    /** The result is the size of a block. Gives the blocks (all, free, free to users) and the files (all, free). */
    record Space() implements FileOperation {}

    /**
     * As open(2). Gives an {@link OpenedFile}. With a name, an entry that cannot be opened gives the result 0 and its status.
     *
     * @param ahead unless it is 0, a file that is only to be read comes with a lease if it can, and with so many of its first bytes
     */
    record Open(long flags, long ahead) implements FileOperation {
        public Open(long flags) {
            this(flags, 0);
        }
    }

    /** As {@link Open}, for a name that may not exist yet. */
    record Create(long flags, long mode) implements FileOperation {}

    record MakeDirectory(long mode) implements FileOperation {}

    /** The call's data is where the link leads. */
    record MakeSymbolicLink() implements FileOperation {}

    /** {@code otherId} is the id of the call's other path. */
    record MakeHardLink(long otherId) implements FileOperation {}

    /** As renameat2(2). {@code otherId} is the id of the call's other path. */
    record Rename(long flags, long otherId) implements FileOperation {}

    record Remove(boolean directory) implements FileOperation {}

    /** A mode or size of -1 is left as it is. A time is in nanoseconds, or is {@link FileCall#KEEP_TIME} or the like. */
    record Change(long mode, long size, long accessed, long modified) implements FileOperation {}

    record Read(long offset, long size) implements FileOperation {}

    /** The result is how much of the call's data was written. The flags are {@link FileCall#APPENDS} and the like. */
    record Write(long offset, long flags) implements FileOperation {}

    /**
     * The call's data is some bytes as they were read, and then as they are now. Those that differ are written. The reply
     * has a byte of data if another had changed one of those too.
     */
    record WriteChanges(long offset) implements FileOperation {}

    /** As fallocate(2). */
    record Allocate(long offset, long length, long mode) implements FileOperation {}

    /** With a {@code ticket} other than 0 it is answered at once, and its result follows as {@link FileReply#SYNCED}. */
    record Sync(boolean dataOnly, long ticket) implements FileOperation {}

    record Flush() implements FileOperation {}

    record Close() implements FileOperation {}

    /** The result is another handle of the same file, whose locks are its own. */
    record OpenForLocks() implements FileOperation {}

    /** Locks the bytes from {@code first} to {@code last}, and never waits. */
    record Lock(long type, long first, long last) implements FileOperation {}

    /** The result is the type of a lock that is in the way. Gives the first and the last byte of that lock. */
    record TestLock(long type, long first, long last) implements FileOperation {}

    /** As flock(2). */
    record LockWhole(long type) implements FileOperation {}

    /**
     * While a handle has a lease, nobody else can change the file, or read it if the lease is exclusive. The result is for
     * how many seconds the kernel makes them wait, before it breaks the lease. Gives the file's status, and up to {@code size} of its first bytes.
     */
    record Lease(long type, long size) implements FileOperation {
        public Lease(long type) {
            this(type, 0);
        }
    }

    /**
     * The first call of a worker after an agent has restarted. Its data is the {@code handles} that it knows of, and then the serials whose
     * replies it has not seen, in eight bytes each. All other handles are closed.
     */
    record KeepOnly(long handles) implements FileOperation {}

    /** Gives the hash of one piece of a file of software, if the file still has that size and time. */
    record Hash(long piece, long size, long modified) implements FileOperation {}

    /** The calls that follow are those of this thread of the worker, so that a question can name its rank. */
    record Caller(long thread) implements FileOperation {}

    /** Gives {@link Errno#EREMOTE} if a new entry of that name would be the node's own, and else {@link Errno#EXDEV}. */
    record Locate() implements FileOperation {}

    /** Gives the path of the file's copy among those that were sent ahead, if the file is still as it was then. */
    record FindCopy() implements FileOperation {}

    /** Whether its result is a new handle. */
    default boolean opens() {
        return this instanceof Open || this instanceof Create || this instanceof OpenForLocks;
    }

    /** An operation as it is on the wire. Numbers that it does not need are 0. */
    final class Encoded {
        static final int NUMBERS = 4;

        final char code;
        final long[] numbers = new long[NUMBERS];

        public Encoded(char code, long... numbers) {
            this.code = code;
            System.arraycopy(numbers, 0, this.numbers, 0, numbers.length);
        }

        static Encoded of(FileOperation operation) {
            if (operation instanceof Look) return new Encoded('s');
            if (operation instanceof ListPage it) return new Encoded('l', it.listing());
            if (operation instanceof ReadLink) return new Encoded('k');
            if (operation instanceof Access it) return new Encoded('a', it.mask());
            if (operation instanceof Space) return new Encoded('v');
            if (operation instanceof Open it) return new Encoded('o', it.flags(), it.ahead());
            if (operation instanceof Create it) return new Encoded('c', it.flags(), it.mode());
            if (operation instanceof MakeDirectory it) return new Encoded('d', it.mode());
            if (operation instanceof MakeSymbolicLink) return new Encoded('y');
            if (operation instanceof MakeHardLink it) return new Encoded('h', 0, it.otherId());
            if (operation instanceof Rename it) return new Encoded('m', it.flags(), it.otherId());
            if (operation instanceof Remove it) return new Encoded('u', it.directory() ? 1 : 0);
            if (operation instanceof Change it)
                return new Encoded('t', it.mode(), it.size(), it.accessed(), it.modified());
            if (operation instanceof Read it) return new Encoded('r', it.offset(), it.size());
            if (operation instanceof Write it) return new Encoded('w', it.offset(), it.flags());
            if (operation instanceof WriteChanges it) return new Encoded('p', it.offset());
            if (operation instanceof Allocate it) return new Encoded('g', it.offset(), it.length(), it.mode());
            if (operation instanceof Sync it) return new Encoded('n', it.dataOnly() ? 1 : 0, it.ticket());
            if (operation instanceof Flush) return new Encoded('f');
            if (operation instanceof Close) return new Encoded('x');
            if (operation instanceof OpenForLocks) return new Encoded('O');
            if (operation instanceof Lock it) return new Encoded('L', it.type(), it.first(), it.last());
            if (operation instanceof TestLock it) return new Encoded('T', it.type(), it.first(), it.last());
            if (operation instanceof LockWhole it) return new Encoded('W', it.type());
            if (operation instanceof Lease it) return new Encoded('E', it.type(), it.size());
            if (operation instanceof KeepOnly it) return new Encoded('K', it.handles());
            if (operation instanceof Hash it) return new Encoded('H', it.piece(), it.size(), it.modified());
            if (operation instanceof Caller it) return new Encoded('P', it.thread());
            if (operation instanceof Locate) return new Encoded('Q');
            if (operation instanceof FindCopy) return new Encoded('C');
            throw new AssertionError("unhandled operation: " + operation);
        }

        public FileOperation decode() throws ProtocolException {
            return switch (code) {
                case 's' -> new Look();
                case 'l' -> new ListPage(numbers[0]);
                case 'k' -> new ReadLink();
                case 'a' -> new Access(numbers[0]);
                case 'v' -> new Space();
                case 'o' -> new Open(numbers[0], numbers[1]);
                case 'c' -> new Create(numbers[0], numbers[1]);
                case 'd' -> new MakeDirectory(numbers[0]);
                case 'y' -> new MakeSymbolicLink();
                case 'h' -> new MakeHardLink(numbers[1]);
                case 'm' -> new Rename(numbers[0], numbers[1]);
                case 'u' -> new Remove(numbers[0] != 0);
                case 't' -> new Change(numbers[0], numbers[1], numbers[2], numbers[3]);
                case 'r' -> new Read(numbers[0], numbers[1]);
                case 'w' -> new Write(numbers[0], numbers[1]);
                case 'p' -> new WriteChanges(numbers[0]);
                case 'g' -> new Allocate(numbers[0], numbers[1], numbers[2]);
                case 'n' -> new Sync(numbers[0] != 0, numbers[1]);
                case 'f' -> new Flush();
                case 'x' -> new Close();
                case 'O' -> new OpenForLocks();
                case 'L' -> new Lock(numbers[0], numbers[1], numbers[2]);
                case 'T' -> new TestLock(numbers[0], numbers[1], numbers[2]);
                case 'W' -> new LockWhole(numbers[0]);
                case 'E' -> new Lease(numbers[0], numbers[1]);
                case 'K' -> new KeepOnly(numbers[0]);
                case 'H' -> new Hash(numbers[0], numbers[1], numbers[2]);
                case 'P' -> new Caller(numbers[0]);
                case 'Q' -> new Locate();
                case 'C' -> new FindCopy();
                default -> throw new ProtocolException("not a call on a file");
            };
        }
    }
}
