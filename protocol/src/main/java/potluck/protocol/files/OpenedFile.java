package potluck.protocol.files;

import java.nio.ByteBuffer;

/**
 * What opening a file gives. The native program sends only the status and the byte after it.
 *
 * @param needsFlush whether a failed write may show only at {@link FileOperation.Flush}
 * @param leaseSeconds 0 unless it has a lease, which was taken before the status and the bytes were
 * @param firstBytes they last only as long as the reply does
 */
public record OpenedFile(
        long handle, FileStatus status, boolean needsFlush, Copy copy, long leaseSeconds, ByteBuffer firstBytes) {
    /** Of the copy that was sent ahead. */
    public enum Copy {
        NONE,
        /** {@link FileOperation.FindCopy} may succeed. */
        SENT,
        /** It is the same as the file for as long as the lease lasts. */
        CURRENT
    }

    public static OpenedFile in(FileReply reply) {
        ByteBuffer in = reply.data().duplicate();
        FileStatus status = FileStatus.readFrom(in);
        boolean needsFlush = in.get() != 0;
        return in.hasRemaining()
                ? new OpenedFile(reply.result(), status, needsFlush, Copy.values()[in.get()], in.getLong(), in.slice())
                : new OpenedFile(reply.result(), status, needsFlush, Copy.NONE, 0, in.slice());
    }

    @SuppressWarnings("EnumOrdinal") // both ends have the same version
    public FileReply toReply() {
        ByteBuffer out = ByteBuffer.allocate(FileStatus.BYTES + 2 + Long.BYTES + firstBytes.remaining());
        status.writeTo(out);
        out.put((byte) (needsFlush ? 1 : 0)).put((byte) copy.ordinal()).putLong(leaseSeconds);
        return new FileReply(handle, out.put(firstBytes.duplicate()).flip());
    }
}
