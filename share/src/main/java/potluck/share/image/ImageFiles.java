package potluck.share.image;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.collections4.map.LRUMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.protocol.BlockInputStream;
import potluck.protocol.files.DirectoryPage;
import potluck.protocol.files.Errno;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileOperation;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.spec.Image;
import potluck.share.content.Content;
import potluck.share.content.SafeNames;
import potluck.share.pieces.PieceServer;

/**
 * Reads an image, and shows it to workers. Paths are relative to its top, and no link is followed. Any thread may call it.
 * What cannot be had is a {@link FailureException}.
 */
public final class ImageFiles {
    private static final int KEPT_LISTINGS = 512;
    private static final int ENTRIES_IN_PAGE = 500;

    /** Where its bytes come from. */
    public interface Pieces {
        /** It has the hash that {@code entry} says. */
        byte[] read(String path, ImageEntry entry, int index);
    }

    /** What a job's nodes ask. */
    public interface Served extends FileService, PieceServer.Software {}

    private final ImageEntry top;
    private final Pieces pieces;
    private final Map<String, List<ImageEntry>> listings = Collections.synchronizedMap(new LRUMap<>(KEPT_LISTINGS, 1));

    ImageFiles(ImageEntry top, Pieces pieces) {
        this.top = top;
        this.pieces = pieces;
    }

    /** For one that another node has made. */
    public static ImageFiles of(Image image, Pieces pieces) {
        return new ImageFiles(ImageEntry.top(Content.fromJson(image.listing()), 0), pieces);
    }

    public @Nullable ImageEntry find(String path) {
        if (path.isEmpty()) return top;
        List<ImageEntry> entries = list(SafeNames.parent(path));
        int index = Collections.binarySearch(
                entries, top.named(path.substring(path.lastIndexOf('/') + 1)), ImageEntry.BY_NAME);
        return index < 0 ? null : entries.get(index);
    }

    /** None unless it is a directory. */
    public List<ImageEntry> list(String path) {
        List<ImageEntry> known = listings.get(path);
        if (known != null) return known;
        ImageEntry directory = find(path);
        if (directory == null || !directory.status().isDirectory()) return List.of();
        try (InputStream in = open(path, directory)) {
            List<ImageEntry> entries = ImageEntry.in(in.readAllBytes());
            listings.put(path, entries);
            return entries;
        } catch (IOException e) {
            throw Causes.asFailure("cannot list /" + path + " in the job's image", e)
                    .exception();
        }
    }

    /** A piece is fetched only when it is read. */
    public InputStream open(String path, ImageEntry entry) {
        return new BlockInputStream() {
            private ByteBuffer piece = ByteBuffer.allocate(0);
            private int next;

            @Override
            public int read(byte[] bytes, int offset, int length) {
                if (length == 0) return 0;
                if (!piece.hasRemaining() && next == entry.content().pieces()) return -1;
                if (!piece.hasRemaining()) piece = ByteBuffer.wrap(pieces.read(path, entry, next++));
                int count = Math.min(length, piece.remaining());
                piece.get(bytes, offset, count);
                return count;
            }
        };
    }

    /** {@code onFailure} hears why something was not there to be given. */
    public Served served(Consumer<Failure> onFailure) {
        return new Served() {
            @Override
            public FileReply call(FileCall call) {
                try {
                    return answer(call);
                } catch (FailureException e) {
                    onFailure.accept(e.failure());
                    return FileReply.failure(Errno.EIO);
                }
            }

            @Override
            public @Nullable ByteBuffer piece(String path, int index) {
                try {
                    ImageEntry entry = find(path);
                    return entry == null || index >= entry.content().pieces()
                            ? null
                            : ByteBuffer.wrap(pieces.read(path, entry, index));
                } catch (FailureException e) {
                    onFailure.accept(e.failure());
                    return null;
                }
            }
        };
    }

    private FileReply answer(FileCall call) {
        String path = call.target().path();
        if (call.operation() instanceof FileOperation.ListPage page) return page(list(path), page.listing());
        if (!(call.operation() instanceof FileOperation.Hash wanted)) return FileReply.failure(Errno.EROFS);
        ImageEntry file = find(SafeNames.child(path, call.name()));
        if (file == null
                || wanted.piece() < 0
                || wanted.piece() >= file.content().pieces()) return FileReply.failure(Errno.EINVAL);
        return new FileReply(
                0,
                ByteBuffer.wrap(
                        file.content().piece((int) wanted.piece()).hashesInHex().getBytes(US_ASCII)));
    }

    private static FileReply page(List<ImageEntry> all, long first) {
        if (first < 0 || first > all.size()) return FileReply.failure(Errno.EINVAL);
        int end = Math.min(all.size(), (int) first + ENTRIES_IN_PAGE);
        List<DirectoryPage.Entry> entries = all.subList((int) first, end).stream()
                .map(entry -> new DirectoryPage.Entry(
                        entry.name(),
                        entry.status(),
                        entry.status().isFile() && entry.content().size() > 0
                                ? entry.content().piece(0).hashesInHex()
                                : entry.target()))
                .toList();
        return new DirectoryPage(entries, end < all.size(), end).toReply();
    }
}
