package potluck.share.results;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import potluck.protocol.BlockInputStream;
import potluck.share.content.Failures;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;

/**
 * One node's changes as bytes.
 *
 * <pre>
 * version:u8 (FILE path size:i64 bytes | LINK path target | DIRECTORY path
 *             | OMITTED path reason | LEFT_BEHIND path reason | DELETED path | EXECUTABLE path)* END
 * </pre>
 */
public final class ResultStream implements ChangeSink {
    private static final int VERSION = 1;
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int MAX_TEXT_CHARS = 4096;

    private static final int END = 0;
    private static final int FILE = 1;
    private static final int LINK = 2;
    private static final int DIRECTORY = 3;
    private static final int OMITTED = 4;
    private static final int LEFT_BEHIND = 5;
    private static final int DELETED = 6;
    private static final int EXECUTABLE = 7;

    private final DataOutputStream out;
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private boolean empty = true;

    public ResultStream(OutputStream output) throws IOException {
        out = new DataOutputStream(new BufferedOutputStream(output, BUFFER_BYTES));
        out.writeByte(VERSION);
    }

    @Override
    public void file(String path, long size, InputStream content) throws IOException {
        begin(FILE, path);
        out.writeLong(size);
        for (long left = size; left > 0; ) {
            int count = content.read(buffer, 0, (int) Math.min(buffer.length, left));
            if (count < 0) throw new IOException(path + " shrank while it was being sent");
            out.write(buffer, 0, count);
            left -= count;
        }
    }

    @Override
    public void link(String path, String target) throws IOException {
        begin(LINK, path);
        out.writeUTF(target);
    }

    @Override
    public void emptyDirectory(String path) throws IOException {
        begin(DIRECTORY, path);
    }

    @Override
    public void omitted(String path, String reason) throws IOException {
        begin(OMITTED, path);
        out.writeUTF(reason);
    }

    @Override
    public void leftBehind(String path, String reason) throws IOException {
        begin(LEFT_BEHIND, path);
        out.writeUTF(reason);
    }

    @Override
    public void remark(String path, Remark remark) throws IOException {
        out.writeByte(remark == Remark.DELETED ? DELETED : EXECUTABLE);
        out.writeUTF(path);
    }

    /** Whether nothing but remarks was reported so far. */
    public boolean isEmpty() {
        return empty;
    }

    /** Flushes, and leaves the stream open. */
    public void end() throws IOException {
        out.writeByte(END);
        out.flush();
    }

    private void begin(int kind, String path) throws IOException {
        empty = false;
        out.writeByte(kind);
        out.writeUTF(path);
    }

    /** Reads up to the end mark and not a byte further, so it does not buffer. */
    static void read(InputStream input, ChangeSink sink) throws IOException {
        DataInputStream in = new DataInputStream(input);
        int version = in.readUnsignedByte();
        if (version != VERSION) throw Failures.otherVersion("a node's results", version, VERSION);
        long bytes = 0;
        int count = 0;
        int remarks = 0;
        for (int kind = in.readUnsignedByte(); kind != END; kind = in.readUnsignedByte()) {
            int before = kind == DELETED || kind == EXECUTABLE ? remarks++ : count++;
            // The sender may add one entry to say that it reached the limit.
            if (before > SizeLimits.MAX_RESULTS)
                throw new IOException("it sent more than " + SizeLimits.MAX_RESULTS + " files");
            switch (kind) {
                case FILE -> {
                    String path = SafeNames.requireInside(in.readUTF());
                    long size = in.readLong();
                    if (size < 0 || size > SizeLimits.MAX_BYTES - bytes) throw new IOException(path + " is too large");
                    bytes += size;
                    Slice content = new Slice(in, size);
                    sink.file(path, size, content);
                    // The sink may have had no room for it.
                    if (content.left > 0) content.transferTo(OutputStream.nullOutputStream());
                }
                case LINK -> sink.link(SafeNames.requireInside(in.readUTF()), readTarget(in));
                case DIRECTORY -> sink.emptyDirectory(SafeNames.requireInside(in.readUTF()));
                case OMITTED -> sink.omitted(in.readUTF(), in.readUTF());
                case LEFT_BEHIND -> sink.leftBehind(in.readUTF(), in.readUTF());
                case DELETED -> sink.remark(SafeNames.requireInside(in.readUTF()), Remark.DELETED);
                case EXECUTABLE -> sink.remark(SafeNames.requireInside(in.readUTF()), Remark.EXECUTABLE);
                default -> throw new IOException("what it sent is not a list of files");
            }
        }
    }

    private static String readTarget(DataInputStream in) throws IOException {
        String target = in.readUTF();
        if (target.isEmpty() || target.length() > MAX_TEXT_CHARS || target.indexOf('\0') >= 0) {
            throw new IOException("it sent a link that no file system holds");
        }
        return target;
    }

    /** The next so many bytes of a stream, which must have them. */
    private static final class Slice extends BlockInputStream {
        private final InputStream in;
        private long left;

        Slice(InputStream in, long size) {
            this.in = in;
            this.left = size;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            if (left == 0) return -1;
            int count = in.read(bytes, offset, (int) Math.min(length, left));
            if (count < 0) throw new EOFException();
            left -= count;
            return count;
        }
    }
}
