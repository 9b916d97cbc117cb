package potluck.share.software;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.PieceProtocol;
import potluck.share.content.Content;
import potluck.share.pieces.PieceCache;

/** One piece of a file of software. */
record Piece(SoftwareEntry file, int index) {
    int length() {
        return (int) Math.min(Content.PIECE_BYTES, file.status.size() - (long) index * Content.PIECE_BYTES);
    }

    /** Null until the submitter has given it. */
    @Nullable
    String hash() {
        return index == 0 && !file.extra.isEmpty() ? file.extra : file.hashes.get(index);
    }

    FileCall askForHash() {
        return FileCall.of(
                        new FileOperation.Hash(index, file.status.size(), file.status.modified()),
                        FileCall.Target.ofPath(file.directory, 0))
                .named(file.name);
    }

    /** Its hash must be known. */
    PieceCache.Wanted wanted() {
        return new PieceCache.Wanted(
                new PieceProtocol.Request("/" + file.path(), index, length()),
                file.status.size(),
                Content.parse(length(), Objects.requireNonNull(hash())));
    }
}
