package potluck.share.software;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.files.PieceProtocol;
import potluck.share.content.Content;
import potluck.share.pieces.PieceCache;

/** Reads files of software. The hash of each piece comes from the submitter, and its bytes from wherever they are. */
record SoftwareReader(FileService submitter, PieceCache pieces) {
    /** A file or directory cannot be read, although the submitter answers. */
    static final class Unavailable extends Exception {
        Unavailable(String message) {
            super(message);
        }
    }

    /** Gives fewer bytes than {@code size} only at the end of the file. */
    ByteBuffer read(SoftwareEntry file, long offset, int size) throws IOException, Unavailable {
        long fileBytes = file.status.size();
        ByteBuffer bytes = ByteBuffer.allocate((int) Math.max(0, Math.min(size, fileBytes - offset)));
        while (bytes.hasRemaining()) {
            long at = offset + bytes.position();
            int index = (int) (at / Content.PIECE_BYTES);
            int within = (int) (at % Content.PIECE_BYTES);
            int length = (int) Math.min(Content.PIECE_BYTES, fileBytes - (at - within));
            ByteBuffer part = pieces.read(
                    new PieceProtocol.Request("/" + file.path(), index, length),
                    fileBytes,
                    Content.parse(length, hashOf(file, index)),
                    within,
                    Math.min(bytes.remaining(), length - within));
            if (part == null) throw changed(file);
            bytes.put(part);
        }
        return bytes.flip();
    }

    private String hashOf(SoftwareEntry file, long index) throws IOException, Unavailable {
        String hash = index == 0 && !file.extra.isEmpty() ? file.extra : file.hashes.get(index);
        if (hash != null) return hash;
        FileCall.Target directory = FileCall.Target.ofPath(file.directory, 0);
        FileReply reply = submitter.call(
                FileCall.of(new FileOperation.Hash(index, file.status.size(), file.status.modified()), directory)
                        .named(file.name));
        if (reply.failed()) throw changed(file);
        hash = US_ASCII.decode(reply.data()).toString();
        file.hashes.put(index, hash);
        return hash;
    }

    private static Unavailable changed(SoftwareEntry file) {
        return new Unavailable(
                "/" + file.path() + " cannot be read on the submitter, or has changed there since the job began");
    }
}
