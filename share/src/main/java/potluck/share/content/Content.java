package potluck.share.content;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import potluck.platform.Digests;
import potluck.protocol.files.PieceProtocol;

/** What a file holds: its size and the SHA-256 of each piece, so that a piece can be checked on its own. */
public final class Content {
    public static final int PIECE_BYTES = PieceProtocol.PIECE_BYTES;
    public static final int HASH_BYTES = 32;
    private static final int BUFFER_BYTES = 64 << 10;

    private final long size;
    private final byte[] hashes;

    /** Computed on first use. Threads that race compute the same string. */
    private @Nullable String id;

    private Content(long size, byte[] hashes) {
        this.size = size;
        this.hashes = hashes;
    }

    public static Content of(byte[] bytes) throws IOException {
        return copy(new ByteArrayInputStream(bytes), OutputStream.nullOutputStream(), bytes.length);
    }

    /**
     * Copies and hashes in one pass. It stops one byte past {@code expectedBytes}, so that a file that keeps growing
     * shows as different instead of never ending.
     */
    public static Content copy(InputStream in, OutputStream out, long expectedBytes) throws IOException {
        byte[] buffer = new byte[(int) Math.min(BUFFER_BYTES, expectedBytes + 1)];
        ByteArrayOutputStream hashes = new ByteArrayOutputStream(HASH_BYTES);
        MessageDigest piece = Digests.newSha256();
        long size = 0;
        while (size <= expectedBytes) {
            Failures.stopIfInterrupted();
            long room = Math.min(PIECE_BYTES - size % PIECE_BYTES, expectedBytes + 1 - size);
            int count = in.read(buffer, 0, (int) Math.min(buffer.length, room));
            if (count < 0) break;
            piece.update(buffer, 0, count);
            out.write(buffer, 0, count);
            size += count;
            if (size % PIECE_BYTES == 0) hashes.writeBytes(piece.digest());
        }
        if (size % PIECE_BYTES != 0) hashes.writeBytes(piece.digest());
        return new Content(size, hashes.toByteArray());
    }

    /** The inverse of {@link #hashesInHex}. */
    public static Content parse(long size, String hashesInHex) {
        if (size < 0 || size > SizeLimits.MAX_BYTES || hashesInHex.length() != 2L * HASH_BYTES * pieces(size)) {
            throw new IllegalArgumentException("the hashes do not fit a size of " + size);
        }
        return new Content(size, HexFormat.of().parseHex(hashesInHex));
    }

    @JsonValue
    public String toJson() {
        return size + ":" + hashesInHex();
    }

    @JsonCreator
    public static Content fromJson(String text) {
        String[] parts = text.split(":", 2);
        return parse(Long.parseLong(parts[0]), parts.length < 2 ? "" : parts[1]);
    }

    public static Content readFrom(DataInput in) throws IOException {
        long size = in.readLong();
        if (size < 0 || size > SizeLimits.MAX_BYTES) throw new IOException("a file has an impossible size: " + size);
        byte[] hashes = new byte[pieces(size) * HASH_BYTES];
        in.readFully(hashes);
        return new Content(size, hashes);
    }

    public void writeTo(DataOutput out) throws IOException {
        out.writeLong(size);
        out.write(hashes);
    }

    public long size() {
        return size;
    }

    public int pieces() {
        return pieces(size);
    }

    private static int pieces(long size) {
        return (int) ((size + PIECE_BYTES - 1) / PIECE_BYTES);
    }

    public int pieceLength(int index) {
        return (int) Math.min(PIECE_BYTES, size - (long) index * PIECE_BYTES);
    }

    /** That piece, as a file of its own. */
    public Content piece(int index) {
        return new Content(
                pieceLength(index), Arrays.copyOfRange(hashes, index * HASH_BYTES, (index + 1) * HASH_BYTES));
    }

    public boolean hasPiece(int index, byte[] piece) {
        return piece.length == pieceLength(index)
                && Arrays.equals(
                        Digests.newSha256().digest(piece),
                        0,
                        HASH_BYTES,
                        hashes,
                        index * HASH_BYTES,
                        (index + 1) * HASH_BYTES);
    }

    /** Whether the regular file at {@code path} holds exactly this. */
    public boolean isIn(Path path) throws IOException {
        return isIn(path, OutputStream.nullOutputStream());
    }

    /** As {@link #isIn(Path)}, and what is read goes to {@code copy}. */
    public boolean isIn(Path path, OutputStream copy) throws IOException {
        // Opened before it is measured: opening makes an NFS client drop the size that it remembers.
        try (InputStream in = Files.newInputStream(path, LinkOption.NOFOLLOW_LINKS)) {
            return Files.size(path) == size && equals(copy(in, copy, size));
        }
    }

    public String hashesInHex() {
        return HexFormat.of().formatHex(hashes);
    }

    /** One hash for the whole, in hexadecimal. */
    public String id() {
        String known = id;
        if (known == null) {
            MessageDigest whole = Digests.newSha256();
            whole.update(ByteBuffer.allocate(Long.BYTES).putLong(size).array());
            known = HexFormat.of().formatHex(whole.digest(hashes));
            id = known;
        }
        return known;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Content that && size == that.size && Arrays.equals(hashes, that.hashes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(hashes);
    }
}
