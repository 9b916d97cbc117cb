package potluck.share.staging;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.share.content.Content;
import potluck.share.content.Failures;
import potluck.share.content.InstalledFiles;
import potluck.share.content.Manifest;
import potluck.share.store.Blob;
import potluck.share.store.Filling;
import potluck.share.store.Store;
import potluck.share.store.Transfer;

/** Gets one job's files into the store: from the store itself, from this machine, or from the nearest source. */
public final class Fetcher {
    private static final Logger LOG = LoggerFactory.getLogger(Fetcher.class);
    private static final Duration REPORT_INTERVAL = Duration.ofMillis(50);

    /** A source that keeps breaking off is tried again for as long as each try brings something. */
    private static final int FRUITLESS_ROUNDS = 2;

    private static final long SMALL_BYTES = 64 << 10;

    /** What the job's downloads have in common. */
    public record Route(String ticket, List<Source> sources, ExecutorService threads, Duration stall) {}

    private final Store store;
    private final Transfer transfer;
    private final Route route;
    private final Map<String, String> complaints = new LinkedHashMap<>();
    private int sourceIndex;
    private long fetchedBytes;

    private FetchProgress progress = (done, total) -> {};
    private long doneBytes;
    private long totalBytes;
    private long reportedAtNanos;

    public Fetcher(Store store, Transfer transfer, Route route) {
        this.store = store;
        this.transfer = transfer;
        this.route = route;
    }

    /** What came over the network. */
    public long fetchedBytes() {
        return fetchedBytes;
    }

    /** Returns when every file is whole in the store, with their blobs in the same order. */
    public List<Blob> fetch(List<Manifest.Entry> files, Store.Pins pins, FetchProgress listener) throws IOException {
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
        reportedAtNanos = System.nanoTime();
        while (!pending.isEmpty()) {
            long seen = store.releases();
            fetchUnclaimed(pending);
            // No claim is held while waiting for another job's, so two jobs never wait for each other.
            if (!pending.isEmpty()) store.awaitRelease(seen);
        }
        progress.update(totalBytes, totalBytes);
        return blobs;
    }

    /** Leaves in {@code pending} the files that another job is fetching. */
    private void fetchUnclaimed(Map<Blob, Manifest.Entry> pending) throws IOException {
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
            if (!claimed.isEmpty()) fill(claimed);
        } finally {
            claimed.keySet().forEach(Filling::close);
        }
    }

    private void fill(Map<Filling, Manifest.Entry> claimed) throws IOException {
        long missingBytes = 0;
        for (Filling filling : claimed.keySet()) {
            Failures.stopIfInterrupted();
            filling.start();
            if (filling.isDone()) advance(filling.content().size());
            else missingBytes += filling.content().size();
        }
        store.makeRoom(missingBytes);
        for (Map.Entry<Filling, Manifest.Entry> claim : claimed.entrySet()) {
            if (!claim.getKey().isDone()) copyFromThisMachine(claim.getKey(), localCopyOf(claim.getValue()));
        }
        List<Filling> missing =
                claimed.keySet().stream().filter(filling -> !filling.isDone()).toList();
        if (missing.stream().mapToLong(filling -> filling.content().size()).sum() <= SMALL_BYTES)
            tryWithoutConnecting(missing);
        download(missing);
    }

    private @Nullable Path localCopyOf(Manifest.Entry file) {
        Path otherMode = store.path(Blob.keyOf(file.content(), !file.executable()));
        return Files.isRegularFile(otherMode)
                ? otherMode
                : InstalledFiles.find(file.origin(), file.content().size());
    }

    private void copyFromThisMachine(Filling filling, @Nullable Path file) throws IOException {
        if (file == null) return;
        InputStream opened;
        try {
            opened = Files.newInputStream(file);
        } catch (FileSystemException unreadable) {
            return;
        }
        try (InputStream in = opened) {
            while (!filling.isDone()) {
                Failures.stopIfInterrupted();
                byte[] piece = new byte[filling.content().pieceLength(filling.nextPiece())];
                if (in.readNBytes(piece, 0, piece.length) < piece.length || !filling.offer(piece)) return;
                advance(piece.length);
            }
        }
    }

    private void tryWithoutConnecting(List<Filling> fillings) throws IOException {
        List<Source> sources = route.sources();
        if (fillings.isEmpty() || sources.isEmpty() || !sources.get(sourceIndex).needsConnecting()) return;
        Optional<Source> connected =
                sources.stream().filter(source -> !source.needsConnecting()).findFirst();
        try {
            if (connected.isPresent()) downloadFrom(connected.get(), fillings);
        } catch (Download.SourceFailed e) {
            // It gets another turn after those that are nearer.
        }
    }

    private void download(List<Filling> fillings) throws IOException {
        List<Source> sources = route.sources();
        int fruitless = 0;
        while (!fillings.stream().allMatch(Filling::isDone)) {
            if (fruitless >= FRUITLESS_ROUNDS * sources.size()) throw noSource().exception();
            Source source = sources.get(sourceIndex);
            long before = fetchedBytes;
            try {
                downloadFrom(source, fillings);
            } catch (Download.SourceFailed e) {
                String reason = Failures.describe(e);
                LOG.info("passing over {} as a source for {}: {}", source.name(), route.ticket(), reason);
                complaints.put(source.name(), reason);
                fruitless = fetchedBytes > before ? 0 : fruitless + 1;
                sourceIndex = (sourceIndex + 1) % sources.size();
            }
        }
    }

    private void downloadFrom(Source source, List<Filling> fillings) throws IOException, Download.SourceFailed {
        List<Wire.Request> requests = new ArrayList<>();
        for (Filling filling : fillings) {
            Content content = filling.content();
            for (int piece = filling.nextPiece(); !filling.isDone() && piece < content.pieces(); piece++) {
                requests.add(new Wire.Request(filling.key(), piece, content.pieceLength(piece)));
            }
        }
        try (Download download = Download.start(source, route.ticket(), requests, route.threads(), route.stall())) {
            for (Filling filling : fillings) {
                while (!filling.isDone()) {
                    byte[] piece = download.next();
                    if (!filling.offer(piece)) throw new Download.SourceFailed("it sent a piece with the wrong hash");
                    fetchedBytes += piece.length;
                    advance(piece.length);
                }
            }
        }
    }

    private void advance(long bytes) {
        doneBytes += bytes;
        if (System.nanoTime() - reportedAtNanos < REPORT_INTERVAL.toNanos()) return;
        reportedAtNanos = System.nanoTime();
        progress.update(doneBytes, totalBytes);
    }

    private Failure noSource() {
        String cause = complaints.entrySet().stream()
                .map(complaint -> complaint.getKey() + ": " + complaint.getValue())
                .collect(Collectors.joining("\n"));
        return Failure.tryAgain(
                "could not fetch the job's files",
                cause.isEmpty() ? "there is no node to fetch them from" : cause,
                "check the network with `potluck doctor`, and run the job again");
    }
}
