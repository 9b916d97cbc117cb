package potluck.share.software;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import potluck.share.content.Content;
import potluck.share.store.Blob;
import potluck.share.store.Filling;
import potluck.share.store.Store;
import potluck.share.store.Transfer;

/** Keeps pieces of software in the store. None is pinned, so a job may read more than the cache holds. */
public final class PieceCache {
    private final Store store;

    public PieceCache(Store store) {
        this.store = store;
    }

    /** Null if the piece is not here. */
    @Nullable
    ByteBuffer read(Content piece, int offset, int length) {
        try (Store.Pins pins = store.pins()) {
            Blob blob = pins.pin(piece, false);
            if (!fill(blob, piece, null)) return null;
            return readAt(store.path(Blob.keyOf(piece, false)), offset, length);
        } catch (IOException e) {
            return null;
        }
    }

    /** The caller has checked that {@code bytes} are that piece. */
    void keep(Content piece, byte[] bytes) {
        try (Store.Pins pins = store.pins()) {
            fill(pins.pin(piece, false), piece, bytes);
        } catch (IOException e) {
            // The disk is full. The piece is fetched again when it is needed.
        }
    }

    private boolean fill(Blob blob, Content piece, byte @Nullable [] bytes) throws IOException {
        Store.Claim claim = store.claim(blob, new Transfer());
        if (claim != Store.Claim.GRANTED) return claim == Store.Claim.INTACT;
        try (Filling filling = new Filling(store, blob, piece)) {
            filling.start();
            if (!filling.isDone() && bytes != null) filling.add(bytes);
            return filling.isDone();
        }
    }

    static ByteBuffer readAt(Path path, long offset, int length) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
            byte[] bytes = new byte[length];
            file.seek(offset);
            file.readFully(bytes);
            return ByteBuffer.wrap(bytes);
        }
    }
}
