package potluck.share.serving;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.FileStatus;
import potluck.share.serving.WorkerView.Found;

/** The files that one worker has open, under this agent or an earlier one. */
final class Handles {
    private static final String HANDLE = "h";

    /** What a handle has been allowed so far. Opening allows nothing. */
    static final class Opened {
        final Found file;
        final long access;
        boolean mayRead;
        /** Whether this handle has made the file, whose status then needs no second look. */
        boolean isNew;

        @Nullable
        Runnable onWrite;

        Opened(Found file, long access) {
            this.file = file;
            this.access = access;
        }
    }

    private final LastingMap notes;
    private final Map<Long, Opened> open = new HashMap<>();

    Handles(LastingMap notes) {
        this.notes = notes;
        notes.all(HANDLE).forEach((handle, in) -> {
            long access = in.getLong();
            FileStatus status = FileStatus.readFrom(in);
            String[] paths = RawText.decode(in).split("\0", -1);
            open.put(Long.parseLong(handle), new Opened(new Found(paths[0], paths[1], status), access));
        });
    }

    @Nullable
    Opened find(long handle) {
        return open.get(handle);
    }

    Opened add(long handle, Found file, long access) throws Refusal {
        ByteBuffer head = ByteBuffer.allocate(Long.BYTES + FileStatus.BYTES).putLong(access);
        file.existing().writeTo(head);
        notes.put(HANDLE + handle, head.flip(), ByteBuffer.wrap(RawText.encode(file.path() + "\0" + file.ruled())));
        Opened added = new Opened(file, access);
        open.put(handle, added);
        return added;
    }

    void remove(long handle) {
        open.remove(handle);
        notes.remove(HANDLE + handle);
    }

    void keepOnly(Collection<Long> kept) {
        List.copyOf(open.keySet()).stream()
                .filter(handle -> !kept.contains(handle))
                .forEach(this::remove);
    }
}
