package potluck.share.store;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import potluck.protocol.files.PieceProtocol;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Pulse;
import potluck.share.content.Stamp;

/** Writes one claimed file of the store, piece by piece and in order. One thread uses it, and must close it. */
public final class Filling implements AutoCloseable {
    private final Store store;
    private final Blob blob;
    private final Content content;
    private int nextPiece;
    private boolean released;

    public Filling(Store store, Blob blob, Content content) {
        this.store = store;
        this.blob = blob;
        this.content = content;
    }

    public String key() {
        return blob.key;
    }

    public Content content() {
        return content;
    }

    public int nextPiece() {
        return nextPiece;
    }

    public PieceProtocol.Request request(int piece) {
        return new PieceProtocol.Request(blob.key, piece, content.pieceLength(piece));
    }

    public boolean isDone() {
        return released;
    }

    /** Keeps the file that is already there if its hash is right, and otherwise clears the way for pieces. */
    public void start() throws IOException {
        Stamp found = Stamp.find(path());
        if (found != null && found.isFile() && found.size() == content.size()) {
            Disk.chmod(path(), blob.mode());
            if (content.isIn(path())) {
                finish();
                return;
            }
        }
        // Deleted rather than rewritten: a running job may have the old one mapped.
        if (found != null) Disk.delete(path(), Pulse.NONE);
        if (content.size() == 0) {
            Files.createFile(path());
            finish();
        }
    }

    /** Takes the next piece, unless its hash is wrong. From then on it can be served. */
    public boolean offer(byte[] piece) throws IOException {
        boolean fits = content.hasPiece(nextPiece, piece);
        if (fits) add(piece);
        return fits;
    }

    /** As {@link #offer}, for a piece whose hash the caller has checked. */
    public void add(byte[] piece) throws IOException {
        try (OutputStream out =
                nextPiece == 0 ? Disk.create(path()) : Files.newOutputStream(path(), StandardOpenOption.APPEND)) {
            out.write(piece);
        }
        if (++nextPiece == content.pieces()) finish();
        else store.advance(blob, (long) nextPiece * Content.PIECE_BYTES);
    }

    /** Moves in a whole file that the caller hashed as it wrote it. */
    public void adopt(Path file) throws IOException {
        Disk.delete(path(), Pulse.NONE);
        Files.move(file, path());
        finish();
    }

    @Override
    public void close() {
        if (released) return;
        if (nextPiece > 0) Disk.deleteQuietly(path());
        released = true;
        store.release(blob, null);
    }

    private void finish() throws IOException {
        store.release(blob, Disk.seal(path(), blob.mode()));
        released = true;
    }

    private Path path() {
        return store.path(blob.key);
    }
}
