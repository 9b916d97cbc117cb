package potluck.coordinator.array;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.array.ArrayEvent;
import potluck.platform.Causes;

/** The tasks of a detached array that need not run again after a restart. The file has five bytes for each. */
final class EndedTasks {
    private static final Logger LOG = LoggerFactory.getLogger(EndedTasks.class);
    private static final int ENTRY_BYTES = Integer.BYTES + 1;

    private final @Nullable Path file;

    /** Null for an array that ends with its agent. */
    EndedTasks(@Nullable Path file) {
        this.file = file;
    }

    /** Such a task stands there as the complement of its number. */
    void addReturning(int task) {
        add(~task, 0);
    }

    void add(int task, int status) {
        if (file == null) return;
        try (FileChannel out = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            // Over any entry that was cut off.
            out.write(
                    ByteBuffer.allocate(ENTRY_BYTES)
                            .putInt(task)
                            .put((byte) status)
                            .flip(),
                    out.size() / ENTRY_BYTES * ENTRY_BYTES);
        } catch (IOException e) {
            LOG.debug("cannot write {}", file, e);
        }
    }

    void replay(Consumer<ArrayEvent> array) {
        if (file == null || !Files.exists(file)) return;
        try {
            for (ByteBuffer entries = ByteBuffer.wrap(Files.readAllBytes(file)); entries.remaining() >= ENTRY_BYTES; ) {
                int task = entries.getInt();
                int status = Byte.toUnsignedInt(entries.get());
                array.accept(
                        task < 0
                                ? new ArrayEvent.ReturningEarlier(~task)
                                : new ArrayEvent.SettledEarlier(task, status));
            }
        } catch (IOException e) {
            throw Causes.asFailure("cannot read which tasks have ended", e).exception();
        }
    }
}
