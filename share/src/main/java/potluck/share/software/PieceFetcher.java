package potluck.share.software;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.Causes;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.share.content.Content;
import potluck.share.content.InstalledFiles;

/** Gets a piece of a file from the nearest place that has it. Whatever the place, the submitter's hash must fit. */
public final class PieceFetcher {
    private static final Logger LOG = LoggerFactory.getLogger(PieceFetcher.class);

    /** A piece cannot be had, although the submitter is there. */
    static final class Unavailable extends Exception {
        Unavailable(String message) {
            super(message);
        }
    }

    private final PieceCache cache;
    private final FileService submitter;
    private @Nullable FileService peer;

    /** {@code peer} is another worker of the job, which fetches what it lacks in the same way. */
    public PieceFetcher(PieceCache cache, FileService submitter, @Nullable FileService peer) {
        this.cache = cache;
        this.submitter = submitter;
        this.peer = peer;
    }

    FileService submitter() {
        return submitter;
    }

    /** The range lies within that piece. */
    ByteBuffer read(SoftwareEntry file, long index, int offset, int length) throws IOException, Unavailable {
        Content piece = contentOf(file, index);
        ByteBuffer cached = cache.read(piece, offset, length);
        if (cached != null) return cached;
        byte[] bytes = installed(file, index, piece);
        if (bytes == null) bytes = fromPeer(file, index, piece);
        if (bytes == null) bytes = fitting(submitter.call(call(FileCall.Kind.PIECE, file, index)), piece);
        if (bytes == null) throw changed(file);
        cache.keep(piece, bytes);
        return ByteBuffer.wrap(bytes, offset, length);
    }

    private static Unavailable changed(SoftwareEntry file) {
        return new Unavailable(
                "/" + file.path() + " cannot be read on the submitter, or has changed there since the job began");
    }

    private static int lengthOf(SoftwareEntry file, long index) {
        return (int) Math.min(Content.PIECE_BYTES, file.status.size() - index * Content.PIECE_BYTES);
    }

    private Content contentOf(SoftwareEntry file, long index) throws IOException, Unavailable {
        String hash = index == 0 && !file.extra.isEmpty() ? file.extra : file.hashes.get(index);
        if (hash == null) {
            FileReply reply = submitter.call(call(FileCall.Kind.HASH, file, index));
            if (reply.failed()) throw changed(file);
            hash = US_ASCII.decode(reply.data()).toString();
            file.hashes.put(index, hash);
        }
        return Content.parse(lengthOf(file, index), hash);
    }

    private static FileCall call(FileCall.Kind kind, SoftwareEntry file, long index) {
        return FileCall.of(
                        kind,
                        FileCall.Target.ofPath(file.directory, 0),
                        index,
                        file.status.size(),
                        file.status.modified())
                .named(file.name);
    }

    private static byte @Nullable [] fitting(FileReply reply, Content piece) {
        byte[] bytes = reply.copy().data().array();
        return piece.hasPiece(0, bytes) ? bytes : null;
    }

    private static byte @Nullable [] installed(SoftwareEntry file, long index, Content piece) {
        Path own = InstalledFiles.find("/" + file.path(), file.status.size());
        if (own == null) return null;
        try {
            return fitting(
                    new FileReply(0, PieceCache.readAt(own, index * Content.PIECE_BYTES, (int) piece.size())), piece);
        } catch (IOException e) {
            return null;
        }
    }

    private byte @Nullable [] fromPeer(SoftwareEntry file, long index, Content piece) {
        if (peer == null) return null;
        try {
            return fitting(peer.call(call(FileCall.Kind.PIECE, file, index)), piece);
        } catch (IOException e) {
            LOG.info("software now comes from the submitter, since the peer failed: {}", Causes.of(e));
            peer = null;
            return null;
        }
    }
}
