package potluck.share.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import potluck.platform.time.Clock;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.NoRoomException;
import potluck.share.content.SizeLimits;
import potluck.share.content.Stamp;

/**
 * Files named by their hash. Beyond the size limit the least recently used go, but never a pinned one.
 *
 * <p>Stamps are kept in memory only, so a file from before a restart is hashed before its first use. That is why
 * nothing here is synced to disk, and why a file can be written under its final name.
 */
public final class Store {
    private static final long BLOCK_BYTES = 4096;

    private final Path directory;
    private final long limitBytes;
    private final Clock clock;
    private final Map<String, Blob> blobs = new LinkedHashMap<>(64, 0.75f, true);
    private long usedBytes;
    private long releases;
    private volatile Runnable afterEviction = () -> {};

    public Store(Path directory, long limitBytes, Clock clock) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.limitBytes = limitBytes;
        this.clock = clock;
        Map<Blob, Long> ages = new HashMap<>();
        Disk.forEachChild(directory, file -> {
            Stamp stamp = Stamp.of(file);
            ages.put(new Blob(file.getFileName().toString(), stamp.size()), stamp.modifiedNanos());
            return true;
        });
        ages.entrySet().stream()
                .sorted(Comparator.comparingLong(Map.Entry::getValue))
                .forEach(age -> add(age.getKey()));
        trim();
    }

    public Path path(String key) {
        return directory.resolve(key);
    }

    /** Keeps files from eviction until it is closed. */
    public final class Pins implements AutoCloseable {
        private final List<Blob> pinned = new ArrayList<>();

        /** The file need not be there yet. */
        public Blob pin(Content content, boolean executable) {
            String key = Blob.keyOf(content, executable);
            synchronized (Store.this) {
                Blob blob = blobs.get(key);
                // A file that a crash cut short was counted at the size that it has on disk.
                if (blob == null || blob.size != content.size()) blob = add(new Blob(key, content.size()));
                blob.pins++;
                pinned.add(blob);
                return blob;
            }
        }

        @Override
        public void close() {
            synchronized (Store.this) {
                for (Blob blob : pinned) {
                    if (--blob.pins == 0 && blob.stamp == null && !Files.exists(path(blob.key))) {
                        blobs.remove(blob.key);
                        discount(blob);
                    }
                }
                pinned.clear();
            }
            trim();
        }
    }

    public Pins pins() {
        return new Pins();
    }

    public Transfer newTransfer() {
        return new Transfer(clock);
    }

    public enum Claim {
        /** It is there, and untouched since it was verified. */
        INTACT,
        /** The caller must now write it with a {@link Filling}. */
        GRANTED,
        /** Another transfer is writing it. */
        BUSY
    }

    public synchronized Claim claim(Blob blob, Transfer transfer) {
        if (blob.filler != null) return Claim.BUSY;
        if (isIntact(blob)) return Claim.INTACT;
        blob.stamp = null;
        blob.readyBytes = 0;
        blob.filler = transfer;
        return Claim.GRANTED;
    }

    public synchronized boolean isIntact(Blob blob) {
        return blob.stamp != null && blob.stamp.matches(path(blob.key));
    }

    /** Counts the claims that have ended. Read it before claiming, and pass it to {@link #awaitRelease}. */
    public synchronized long releases() {
        return releases;
    }

    public synchronized void awaitRelease(long seen) throws IOException {
        try {
            while (releases == seen) wait();
        } catch (InterruptedException e) {
            throw Failures.interrupted();
        }
    }

    /** Whether the first {@code bytes} of that file can be read, waiting at most {@code millis} for them. */
    public synchronized boolean awaitBytes(String key, long bytes, long millis) throws IOException {
        long deadline = clock.millis() + millis;
        try {
            while (true) {
                Blob blob = blobs.get(key);
                if (blob != null && blob.readyBytes >= bytes) return true;
                long leftMillis = deadline - clock.millis();
                if (leftMillis <= 0) return false;
                wait(leftMillis);
            }
        } catch (InterruptedException e) {
            throw Failures.interrupted();
        }
    }

    public synchronized @Nullable Transfer fillerOf(String key) {
        Blob blob = blobs.get(key);
        return blob == null ? null : blob.filler;
    }

    /** Evicts until the disk has room for that much more, and fails now rather than when it is full. */
    public void makeRoom(long bytes) throws IOException {
        trim();
        if (bytes == 0 || freeBytes() >= bytes) return;
        // Space returns only when the trees that link to a file are gone too, so it is counted and not measured.
        long shortfall = bytes - freeBytes();
        long target = usedBytes() - shortfall;
        if (target >= 0) evictWhile(() -> usedBytes > target);
        if (freeBytes() < bytes) {
            throw new NoRoomException(bytes, freeBytes());
        }
    }

    synchronized void advance(Blob blob, long readyBytes) {
        blob.readyBytes = readyBytes;
        if (blob.filler != null) blob.filler.advance();
        notifyAll();
    }

    /** Ends a claim, with the stamp of the whole file or with none. */
    synchronized void release(Blob blob, @Nullable Stamp stamp) {
        advance(blob, stamp == null ? 0 : blob.size);
        blob.stamp = stamp;
        blob.filler = null;
        releases++;
    }

    interface LinkChange {
        void run() throws IOException;
    }

    /** Making or removing a hard link moves a file's change time, which must not look like a job's doing. */
    synchronized void changeLinks(Blob blob, LinkChange change) throws IOException {
        boolean intact = isIntact(blob);
        change.run();
        if (intact) blob.stamp = Stamp.of(path(blob.key));
    }

    synchronized boolean hasInode(Blob blob, long inode) {
        return blob.stamp != null && blob.stamp.inode() == inode;
    }

    synchronized boolean isEvicted(Blob blob) {
        return blob.evicted;
    }

    /** The listener runs without the store's lock. */
    void afterEviction(Runnable listener) {
        afterEviction = listener;
    }

    private void trim() {
        evictWhile(() -> usedBytes > limitBytes || blobs.size() > SizeLimits.MAX_FILES);
    }

    private void evictWhile(BooleanSupplier tooFull) {
        boolean evicted = false;
        synchronized (this) {
            for (Iterator<Blob> oldest = blobs.values().iterator(); tooFull.getAsBoolean() && oldest.hasNext(); ) {
                Blob blob = oldest.next();
                if (blob.pins > 0) continue;
                oldest.remove();
                discount(blob);
                Disk.deleteQuietly(path(blob.key));
                evicted = true;
            }
        }
        if (evicted) afterEviction.run();
    }

    private synchronized Blob add(Blob blob) {
        Blob replaced = blobs.put(blob.key, blob);
        if (replaced != null) discount(replaced);
        usedBytes += footprint(blob);
        return blob;
    }

    private void discount(Blob blob) {
        usedBytes -= footprint(blob);
        blob.evicted = true;
        blob.stamp = null;
    }

    private synchronized long usedBytes() {
        return usedBytes;
    }

    private long freeBytes() {
        return directory.toFile().getUsableSpace();
    }

    private static long footprint(Blob blob) {
        return (blob.size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    }
}
