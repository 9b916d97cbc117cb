package potluck.share.pieces;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import potluck.protocol.files.PieceProtocol.Request;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.InstalledFiles;
import potluck.share.content.Manifest;
import potluck.share.store.Blob;
import potluck.share.store.Filling;
import potluck.share.store.Store;
import potluck.share.store.Transfer;

/**
 * One job's way to its pieces. Each is looked for in the store, then among this machine's installed files, and then
 * fetched. Wherever it comes from, it must have the submitter's hash, and it is then kept in the store.
 */
public final class PieceCache implements Closeable {
    private final Store store;
    private final Transfer transfer;
    private final PieceFetcher fetcher;

    private FetchProgress progress = (done, total) -> {};
    private long doneBytes;
    private long totalBytes;

    public PieceCache(Store store, Transfer transfer, PieceFetcher fetcher) {
        this.store = store;
        this.transfer = transfer;
        this.fetcher = fetcher;
    }

    /** What came over the network. */
    public long fetchedBytes() {
        return fetcher.fetchedBytes();
    }

    /** Returns when every file is whole in the store, with their blobs in the same order. */
    public List<Blob> fill(List<Manifest.Entry> files, Store.Pins pins, FetchProgress listener) throws IOException {
        List<Blob> blobs = new ArrayList<>();
        Map<Blob, Manifest.Entry> pending = new LinkedHashMap<>();
        for (Manifest.Entry file : files) {
            Blob blob = pins.pin(file.content(), file.executable());
            blobs.add(blob);
            pending.putIfAbsent(blob, file);
        }
        progress = listener;
        doneBytes = 0;
        totalBytes =
                pending.values().stream().mapToLong(f -> f.content().size()).sum();
        while (!pending.isEmpty()) {
            long seen = store.releases();
            fillUnclaimed(pending);
            // No claim is held while waiting for another job's, so two jobs never wait for each other.
            if (!pending.isEmpty()) store.awaitRelease(seen);
        }
        progress.update(totalBytes, totalBytes);
        return blobs;
    }

    /** Leaves in {@code pending} the files that another job is fetching. */
    private void fillUnclaimed(Map<Blob, Manifest.Entry> pending) throws IOException {
        Map<Filling, Manifest.Entry> claimed = new LinkedHashMap<>();
        try {
            pending.entrySet().removeIf(file -> {
                Content content = file.getValue().content();
                Store.Claim claim = store.claim(file.getKey(), transfer);
                if (claim == Store.Claim.INTACT) doneBytes += content.size();
                if (claim == Store.Claim.GRANTED) {
                    claimed.put(new Filling(store, file.getKey(), content), file.getValue());
                }
                return claim != Store.Claim.BUSY;
            });
            if (!claimed.isEmpty()) fillClaimed(claimed);
        } finally {
            claimed.keySet().forEach(Filling::close);
        }
    }

    private void fillClaimed(Map<Filling, Manifest.Entry> claimed) throws IOException {
        long missingBytes = 0;
        for (Filling filling : claimed.keySet()) {
            Failures.stopIfInterrupted();
            filling.start();
            if (filling.isDone()) advance(filling.content().size());
            else missingBytes += filling.content().size();
        }
        store.makeRoom(missingBytes);
        List<Request> requests = new ArrayList<>();
        Map<String, Filling> byKey = new HashMap<>();
        for (Map.Entry<Filling, Manifest.Entry> claim : claimed.entrySet()) {
            Filling filling = claim.getKey();
            if (!filling.isDone()) copyFromThisMachine(filling, claim.getValue());
            for (int piece = filling.nextPiece();
                    !filling.isDone() && piece < filling.content().pieces();
                    piece++) requests.add(filling.request(piece));
            byKey.put(filling.key(), filling);
        }
        fetcher.fetchAll(requests, (request, piece) -> offer(Objects.requireNonNull(byKey.get(request.file())), piece));
    }

    private void copyFromThisMachine(Filling filling, Manifest.Entry file) throws IOException {
        Path otherMode = store.path(Blob.keyOf(file.content(), !file.executable()));
        Path copy = Files.isRegularFile(otherMode)
                ? otherMode
                : InstalledFiles.find(file.origin(), file.content().size());
        while (!filling.isDone()) {
            Failures.stopIfInterrupted();
            byte[] piece = pieceOf(copy, filling.request(filling.nextPiece()));
            if (piece == null || !offer(filling, piece)) return;
        }
    }

    private static byte @Nullable [] pieceOf(@Nullable Path file, Request request) {
        if (file == null) return null;
        byte[] piece = new byte[request.length()];
        return Disk.readAt(file, request.offset(), piece, piece.length) ? piece : null;
    }

    private boolean offer(Filling filling, byte[] piece) throws IOException {
        boolean fits = filling.offer(piece);
        if (fits) advance(piece.length);
        return fits;
    }

    private void advance(long bytes) {
        doneBytes += bytes;
        progress.update(doneBytes, totalBytes);
    }

    /** A piece of a file of software, with its size and hash. */
    public record Wanted(Request request, long fileBytes, Content piece) {}

    /** Whether it is likely that {@link #read} will not have to fetch it. */
    public boolean isAtHand(Wanted wanted) {
        return Files.exists(store.path(Blob.keyOf(wanted.piece(), false)))
                || InstalledFiles.find(wanted.request().file(), wanted.fileBytes()) != null;
    }

    /** Brings them into the store in one round trip, as far as the nearest source has them. */
    public void fetchAhead(List<Wanted> pieces) throws IOException {
        Map<Request, Content> contents = new LinkedHashMap<>();
        pieces.forEach(each -> contents.put(each.request(), each.piece()));
        fetcher.fetchSome(List.copyOf(contents.keySet()), (request, bytes) -> {
            Content piece = Objects.requireNonNull(contents.get(request));
            if (!piece.hasPiece(0, bytes)) return false;
            try (Store.Pins pins = store.pins()) {
                isStored(pins.pin(piece, false), piece, bytes);
            }
            return true;
        });
    }

    /**
     * Reads from one piece. The store keeps it as a file of its own, and does not pin it, so a job may read more than the store holds.
     *
     * @param offset with {@code length}, a range within that piece
     * @return bytes that last until the next call, or null if the submitter no longer has that piece
     */
    public @Nullable ByteBuffer read(Wanted wanted, int offset, int length) throws IOException {
        Request request = wanted.request();
        Content piece = wanted.piece();
        try (Store.Pins pins = store.pins()) {
            Blob blob = pins.pin(piece, false);
            if (isStored(blob, piece, null)) {
                byte[] part = new byte[length];
                if (Disk.readAt(store.path(Blob.keyOf(piece, false)), offset, part, length))
                    return ByteBuffer.wrap(part);
            }
            byte[] bytes = pieceOf(InstalledFiles.find(request.file(), wanted.fileBytes()), request);
            if (bytes == null || !piece.hasPiece(0, bytes)) bytes = fetcher.fetchOne(request, piece);
            if (bytes == null) return null;
            isStored(blob, piece, bytes);
            return ByteBuffer.wrap(bytes, offset, length);
        }
    }

    /** Whether the store has that piece, after taking {@code checked} for it if they are given. */
    private boolean isStored(Blob blob, Content piece, byte @Nullable [] checked) {
        Store.Claim claim = store.claim(blob, transfer);
        if (claim != Store.Claim.GRANTED) return claim == Store.Claim.INTACT;
        try (Filling filling = new Filling(store, blob, piece)) {
            filling.start();
            if (!filling.isDone() && checked != null) filling.add(checked);
            return filling.isDone();
        } catch (IOException e) {
            // The disk is full. The piece is fetched again when it is needed.
            return false;
        }
    }

    /** Ends its connections. Any thread may call this. */
    @Override
    public void close() {
        fetcher.close();
    }
}
