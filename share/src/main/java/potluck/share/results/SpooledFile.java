package potluck.share.results;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;
import potluck.platform.Quietly;
import potluck.share.content.Disk;
import potluck.share.content.Failures;

/** Writes one result to a spool. If that fails, as when its disk fills up, the file moves on to a spare spool. */
final class SpooledFile extends OutputStream {
    /** Neither spool took the file. Any other error is the sender's. */
    static final class NotStoredException extends IOException {
        private static final long serialVersionUID = 1;

        NotStoredException(IOException cause) {
            super(Failures.describe(cause), cause);
        }
    }

    private record Part(Path path, FileChannel channel) {
        static Part in(Spool spool) throws IOException {
            Path path = spool.partial();
            return new Part(path, FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE));
        }

        void discard() {
            Quietly.close(channel);
            Disk.deleteQuietly(path);
        }
    }

    private interface Step {
        void on(Part part) throws IOException;
    }

    private final Spool spare;
    private Spool spool;
    private @Nullable Part part;
    private long written;

    SpooledFile(Spool spool, Spool spare) {
        this.spool = spool;
        this.spare = spare;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        attempt(to -> {
            ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, length);
            while (buffer.hasRemaining()) to.channel().write(buffer);
        });
        written += length;
    }

    /** Gives the whole file its name. */
    void commit(String node, String path) throws IOException {
        // A file server may report a failed write only now, and then the bytes are not there to be moved on.
        try {
            if (part != null) part.channel().close();
        } catch (IOException e) {
            throw new NotStoredException(e);
        }
        attempt(whole -> {
            whole.channel().close();
            spool.placed(Files.move(whole.path(), spool.placeFor(node, path)), true);
        });
        part = null;
    }

    private void attempt(Step step) throws NotStoredException {
        try {
            if (part == null) part = Part.in(spool);
            step.on(part);
        } catch (IOException first) {
            if (spool == spare) throw new NotStoredException(first);
            try {
                step.on(moveToSpare());
            } catch (IOException second) {
                first.addSuppressed(second);
                throw new NotStoredException(first);
            }
        }
    }

    private Part moveToSpare() throws IOException {
        Part old = part;
        Part fresh = Part.in(spare);
        spool = spare;
        part = fresh;
        if (old == null) return fresh;
        try (FileChannel from = FileChannel.open(old.path())) {
            for (long at = 0; at < written; ) {
                long count = from.transferTo(at, written - at, fresh.channel());
                if (count == 0) throw new IOException(old.path() + " shrank");
                at += count;
            }
        } finally {
            old.discard();
        }
        return fresh;
    }

    /** Deletes the file unless it was committed. */
    @Override
    public void close() {
        if (part != null) part.discard();
        part = null;
    }
}
