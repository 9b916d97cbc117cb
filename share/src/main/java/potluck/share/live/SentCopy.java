package potluck.share.live;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.platform.RawPaths;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.share.content.SafeNames;

/**
 * Reads an open file from the copy that was sent ahead. The submitter says before each read that the file is still the
 * same, or once for as long as this node has its lease.
 */
final class SentCopy {
    private final FileClient client;
    private final FileCall.Target file;
    private final Path bundle;
    private @Nullable Path copy;
    private boolean holds;
    private boolean isOutOfDate;

    SentCopy(FileClient client, FileCall.Target file, Path bundle) {
        this.client = client;
        this.file = file;
        this.bundle = bundle;
    }

    boolean isOutOfDate() {
        return isOutOfDate;
    }

    /** The submitter has found the file as it was sent, under a lease. */
    void confirm(String path) {
        copy = RawPaths.resolve(bundle, path);
        holds = true;
    }

    /** The file may change from now on. */
    void doubt() {
        holds = false;
    }

    /** {@code otherwise} is run in place of {@code then} if the copy will not do. */
    void read(long offset, int size, FileLease lease, Consumer<FileReply> then, Runnable otherwise) {
        if (lease.use(size) && holds) {
            readCopy(offset, size, then, otherwise);
            return;
        }
        client.send(FileCall.of(new FileOperation.FindCopy(), file), reply -> {
            ByteBuffer bytes = reply.data();
            String path = RawText.decode(bytes);
            copy = reply.failed() || !SafeNames.isInside(path) ? null : RawPaths.resolve(bundle, path);
            holds = lease.isHeld();
            readCopy(offset, size, then, otherwise);
        });
    }

    private void readCopy(long offset, int size, Consumer<FileReply> then, Runnable otherwise) {
        ByteBuffer bytes = copy == null ? null : bytesOf(copy, offset, size);
        isOutOfDate |= bytes == null;
        if (bytes == null) otherwise.run();
        else then.accept(new FileReply(bytes.remaining(), bytes));
    }

    /** The submitter has chosen the bundle's links as well as the path, so it must not lead through one. */
    private @Nullable ByteBuffer bytesOf(Path path, long offset, int size) {
        try {
            if (!path.toRealPath().equals(bundle.toRealPath().resolve(bundle.relativize(path)))) return null;
            try (FileChannel channel = FileChannel.open(path)) {
                ByteBuffer bytes = ByteBuffer.allocate(size);
                for (int count = 1; count > 0 && bytes.hasRemaining(); )
                    count = channel.read(bytes, offset + bytes.position());
                return bytes.flip();
            }
        } catch (IOException e) {
            return null;
        }
    }
}
