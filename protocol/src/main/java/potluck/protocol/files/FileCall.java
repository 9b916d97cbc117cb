package potluck.protocol.files;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import potluck.core.RawText;
import potluck.protocol.FrameStream;
import potluck.protocol.ReusedFrame;

/**
 * One call on a file. It goes from a worker to the submitter's agent, and from there to the native program, in the same
 * form. Each is answered by one {@link FileReply}, in order. Its strings are {@link RawText}.
 *
 * @param name an entry of the directory that {@code target} is, or empty for the target itself
 * @param otherPath the directory in which a rename or a hard link makes the entry {@code otherName}
 * @param serial 0, or a number that rises with each call that must not be made twice. After an agent has restarted, such a call is sent
 *     again with the same number, and gets the reply that it had.
 */
public record FileCall(
        FileOperation operation,
        Target target,
        String name,
        String otherPath,
        String otherName,
        ByteBuffer data,
        long serial) {
    /** The most that one call reads or writes. */
    // No round number, so that a write of just this size is a piece of a longer one.
    public static final int MAX_DATA = 260 << 10;

    public static final int MAX_PATH_BYTES = 4096;

    /** The flags of a write. */
    public static final int APPENDS = 1;

    /** Such a write is made whole or fails. It gives {@link Errno#ETIME} if the kernel has broken the handle's lease. */
    public static final int ANSWERED_EARLY = 2;

    /** Such an append gives {@link Errno#EILSEQ} if it has not come right after the handle's last. */
    public static final int CONTINUES = 4;

    /** In place of a time. */
    public static final long KEEP_TIME = Long.MIN_VALUE;

    public static final long TIME_NOW = Long.MIN_VALUE + 1;

    /** The types of a lock or a lease. */
    public static final int SHARED = 0;

    public static final int EXCLUSIVE = 1;
    public static final int UNLOCKED = 2;

    private static final int NUMBERS = (3 + FileOperation.Encoded.NUMBERS) * Long.BYTES;
    private static final ByteBuffer NO_DATA = ByteBuffer.allocate(0);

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

    public static FileCall of(FileOperation operation, Target target) {
        return new FileCall(operation, target, "", "", "", NO_DATA, 0);
    }

    /** The same call in other places. */
    public FileCall at(Target other, String entry) {
        return new FileCall(operation, other, entry, otherPath, otherName, data, serial);
    }

    public FileCall as(FileOperation other) {
        return new FileCall(other, target, name, otherPath, otherName, data, serial);
    }

    public FileCall named(String entry) {
        return new FileCall(operation, target, entry, otherPath, otherName, data, serial);
    }

    public FileCall to(String path, String entry) {
        return new FileCall(operation, target, name, path, entry, data, serial);
    }

    public FileCall with(ByteBuffer bytes) {
        return new FileCall(operation, target, name, otherPath, otherName, bytes, serial);
    }

    public FileCall numbered(long number) {
        return new FileCall(operation, target, name, otherPath, otherName, data, number);
    }

    public void writeTo(FrameStream frames) throws IOException {
        byte[] texts = RawText.encode(String.join("\0", target.path(), name, otherPath, otherName, ""));
        ByteBuffer head = ByteBuffer.allocate(NUMBERS + texts.length);
        FileOperation.Encoded encoded = FileOperation.Encoded.of(operation);
        head.putLong(target.handle()).putLong(target.id()).putLong(serial);
        for (long number : encoded.numbers) head.putLong(number);
        head.put(texts);
        frames.write(encoded.code, head.array(), data.array(), data.arrayOffset() + data.position(), data.remaining());
    }

    /** For {@link #read}. */
    public static ReusedFrame newFrame() {
        return new ReusedFrame(NUMBERS);
    }

    /** Its data lies in {@code frame}, and so lasts until the next is read. */
    public static FileCall read(FrameStream frames, ReusedFrame frame) throws IOException {
        frames.read(frame);
        ByteBuffer numbers = frame.numbers();
        FileOperation operation = new FileOperation.Encoded(
                        frame.kind(),
                        numbers.getLong(24),
                        numbers.getLong(32),
                        numbers.getLong(40),
                        numbers.getLong(48))
                .decode();
        ByteBuffer rest = ByteBuffer.wrap(frame.bytes(), 0, frame.length());
        Target target = new Target(numbers.getLong(0), takeText(rest), numbers.getLong(8));
        String name = takeText(rest);
        String otherPath = takeText(rest);
        String otherName = takeText(rest);
        if (rest.remaining() > (operation instanceof FileOperation.WriteChanges ? 2 : 1) * MAX_DATA)
            throw new ProtocolException("a call on a file has too much data");
        return new FileCall(operation, target, name, otherPath, otherName, rest.slice(), numbers.getLong(16));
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
