package potluck.protocol.files;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import potluck.core.RawText;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;

/**
 * One call on a file. It goes from a worker to the submitter's agent, and from there to the native program, in the same
 * form. Each is answered by one {@link FileReply}, in order. Its strings are {@link RawText}.
 *
 * @param name an entry of the directory that {@code target} is, or empty for the target itself
 */
public record FileCall(
        Kind kind,
        Target target,
        String name,
        long a,
        long b,
        long c,
        long d,
        String otherPath,
        String otherName,
        ByteBuffer data) {
    /** The most that one call reads or writes. */
    public static final int MAX_DATA = 256 << 10;

    public static final int MAX_PATH_BYTES = 4096;

    /** The flags of a write. */
    public static final int APPENDS = 1;

    /** Such a write is made whole or fails. It gives {@link Errno#ETIME} if the kernel has broken the handle's lease. */
    public static final int ANSWERED_EARLY = 2;

    /** In place of a time. */
    public static final long KEEP_TIME = Long.MIN_VALUE;

    public static final long TIME_NOW = Long.MIN_VALUE + 1;

    /** The types of a lock or a lease. */
    public static final int SHARED = 0;

    public static final int EXCLUSIVE = 1;
    public static final int UNLOCKED = 2;

    private static final int NUMBERS = 6 * Long.BYTES;
    private static final ByteBuffer NO_DATA = ByteBuffer.allocate(0);

    /** A call that would have to wait for a lease to end gives {@link Errno#EINPROGRESS}, and is to be made again. */
    public enum Kind {
        /** Gives a {@link FileStatus}, as all do that make or change something. */
        LOOK('s'),
        /** a: the listing of the page before, or 0. Gives a {@link DirectoryPage}. */
        LIST('l'),
        READ_LINK('k'),
        /** a: the mask of access(2). */
        ACCESS('a'),
        /** The result is the size of a block. Gives the blocks (all, free, free to users) and the files (all, free). */
        SPACE('v'),
        /** a: the flags of open(2). The result is a handle. A byte after the status says whether it needs FLUSH. */
        OPEN('o'),
        /** The same, and b: the mode. */
        CREATE('c'),
        /** a: the mode. */
        MAKE_DIRECTORY('d'),
        /** The data is where it leads. */
        MAKE_SYMBOLIC_LINK('y'),
        /** b: the id of the other path. */
        MAKE_HARD_LINK('h'),
        /** a: the flags of renameat2(2); b: the id of the other path. */
        RENAME('m'),
        /** a: 1 for a directory. */
        REMOVE('u'),
        /** a: the mode, or -1; b: the size, or -1; c and d: the times of access and change, in nanoseconds. */
        CHANGE('t'),
        /** a: the offset; b: the size. */
        READ('r'),
        /** a: the offset; b: flags. The result is how much was written. */
        WRITE('w'),
        /**
         * a: the offset. The data is some bytes as they were read, then as they are now. Writes those that differ. The
         * reply has a byte of data if another had changed one of those too.
         */
        WRITE_CHANGES('p'),
        /** a: the offset; b: the length; c: the mode of fallocate(2). */
        ALLOCATE('g'),
        /** a: 1 for the data alone. */
        SYNC('n'),
        FLUSH('f'),
        CLOSE('x'),
        /** The result is another handle of the same file, whose locks are its own. */
        OPEN_FOR_LOCKS('O'),
        /** a: the type; b and c: the first and the last byte. It never waits. */
        LOCK('L'),
        /** The same. The result is the type of a lock that is in the way. Gives its first and last byte. */
        TEST_LOCK('T'),
        /** a: the type, for flock(2). */
        LOCK_WHOLE('W'),
        /**
         * a: the type. While a handle has a lease, nobody else can change the file, or read it if that is exclusive. The
         * result is for how many seconds the kernel makes them wait, before it breaks the lease.
         */
        LEASE('E'),
        /** Of software. a: the number of a piece; b and c: the file's size and time of change. Gives the hash. */
        HASH('H');

        private static final Map<Character, Kind> BY_CODE =
                Arrays.stream(values()).collect(Collectors.toMap(kind -> kind.code, kind -> kind));

        private final char code;

        Kind(char code) {
            this.code = code;
        }
    }

    /**
     * An open file, or else a path from the root that has no link in it.
     *
     * @param id unless it is 0, the call gives {@link Errno#ESTALE} if the path now leads to another file
     */
    public record Target(long handle, String path, long id) {
        public static Target ofHandle(long handle) {
            return new Target(handle, "", 0);
        }

        public static Target ofPath(String path, long id) {
            return new Target(-1, path, id);
        }
    }

    public static FileCall of(Kind kind, Target target, long... numbers) {
        long[] all = Arrays.copyOf(numbers, 4);
        return new FileCall(kind, target, "", all[0], all[1], all[2], all[3], "", "", NO_DATA);
    }

    public FileCall named(String entry) {
        return new FileCall(kind, target, entry, a, b, c, d, otherPath, otherName, data);
    }

    public FileCall to(String path, String entry) {
        return new FileCall(kind, target, name, a, b, c, d, path, entry, data);
    }

    public FileCall with(ByteBuffer bytes) {
        return new FileCall(kind, target, name, a, b, c, d, otherPath, otherName, bytes);
    }

    public void writeTo(FrameStream frames) throws IOException {
        byte[] texts = RawText.encode(String.join("\0", target.path(), name, otherPath, otherName, ""));
        ByteBuffer head = ByteBuffer.allocate(NUMBERS + texts.length);
        head.putLong(target.handle())
                .putLong(target.id())
                .putLong(a)
                .putLong(b)
                .putLong(c)
                .putLong(d)
                .put(texts);
        frames.write(kind.code, head.array(), data.array(), data.arrayOffset() + data.position(), data.remaining());
    }

    /** For {@link #read}. */
    public static ReusedFrame newFrame() {
        return new ReusedFrame(NUMBERS);
    }

    /** Its data lies in {@code frame}, and so lasts until the next is read. */
    public static FileCall read(FrameStream frames, ReusedFrame frame) throws IOException {
        frames.read(frame);
        Kind kind = Kind.BY_CODE.get(frame.kind());
        ByteBuffer numbers = frame.numbers();
        ByteBuffer rest = ByteBuffer.wrap(frame.bytes(), 0, frame.length());
        Target target = new Target(numbers.getLong(0), takeText(rest), numbers.getLong(8));
        String name = takeText(rest);
        String otherPath = takeText(rest);
        String otherName = takeText(rest);
        if (kind == null || rest.remaining() > (kind == Kind.WRITE_CHANGES ? 2 : 1) * MAX_DATA)
            throw new ProtocolException("not a call on a file");
        return new FileCall(
                kind,
                target,
                name,
                numbers.getLong(16),
                numbers.getLong(24),
                numbers.getLong(32),
                numbers.getLong(40),
                otherPath,
                otherName,
                rest.slice());
    }

    private static String takeText(ByteBuffer rest) throws ProtocolException {
        int start = rest.position();
        while (rest.hasRemaining() && rest.position() - start < MAX_PATH_BYTES) {
            if (rest.get() == 0)
                return RawText.decode(rest.array(), rest.arrayOffset() + start, rest.position() - 1 - start);
        }
        throw new ProtocolException("a path without an end");
    }
}
