package potluck.share.store;

import org.jspecify.annotations.Nullable;
import potluck.share.content.Content;
import potluck.share.content.Stamp;

/** One file of the store, whole or not. The store's lock guards its state. */
public final class Blob {
    final String key;
    final long size;
    int pins;
    boolean evicted;

    /** How much of its start is verified and may be served. */
    long readyBytes;

    /** Set while the file is whole and verified. */
    @Nullable
    Stamp stamp;

    /** Who is writing it. */
    @Nullable
    Transfer filler;

    Blob(String key, long size) {
        this.key = key;
        this.size = size;
    }

    /** Hard links share their mode, so an executable is kept apart from a plain file with the same bytes. */
    public static String keyOf(Content content, boolean executable) {
        return executable ? content.id() + "x" : content.id();
    }

    int mode() {
        return key.endsWith("x") ? 0555 : 0444;
    }
}
