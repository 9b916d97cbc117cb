package potluck.share.serving;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.Json;
import potluck.platform.Quietly;
import potluck.platform.state.Home;
import potluck.share.content.Stamp;

/**
 * The changes of an {@link Undo}, one a line, for the agent after this one. The file's own time says until when workers
 * were at work. A journal that cannot be written costs only that. Any thread may call it.
 */
final class UndoJournal {
    private static final Logger LOG = LoggerFactory.getLogger(UndoJournal.class);
    private static final long TOUCH_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final @Nullable Path file;
    private @Nullable OutputStream out;
    private volatile long touchedNanos;

    /** {@code file} is null for a job whose files are never put back. */
    UndoJournal(@Nullable Path file) {
        this.file = file;
    }

    /** The oldest first. A line that was cut off is left out. */
    List<Undo.Entry> read() {
        List<Undo.Entry> entries = new ArrayList<>();
        if (file == null || Files.notExists(file)) return entries;
        try {
            for (String line : Files.readAllLines(file)) entries.add(Json.read(line.getBytes(UTF_8), Undo.Entry.class));
        } catch (IOException e) {
            LOG.warn("cannot read all of {}: {}", file, e.toString());
        }
        return entries;
    }

    long lastChangeNanos() {
        return TimeUnit.MILLISECONDS.toNanos(
                        Objects.requireNonNull(file).toFile().lastModified())
                + 2 * TOUCH_EVERY_NANOS;
    }

    synchronized void append(Undo.Entry entry) {
        if (file == null) return;
        try {
            if (out == null) {
                Home.makePrivate(Objects.requireNonNull(file.getParent()));
                out = new FileOutputStream(file.toFile(), true);
            }
            out.write((new String(Json.write(entry), UTF_8) + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            LOG.debug("cannot write {}", file, e);
        }
    }

    void touch() {
        long now = Stamp.nowNanos();
        if (file == null || now - touchedNanos < TOUCH_EVERY_NANOS) return;
        touchedNanos = now;
        var unused = file.toFile().setLastModified(TimeUnit.NANOSECONDS.toMillis(now));
    }

    synchronized void close() {
        Quietly.close(out);
        out = null;
    }

    void delete() {
        close();
        if (file != null) Quietly.deleteTree(file);
    }
}
