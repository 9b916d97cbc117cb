package potluck.share.store;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.collections4.map.LRUMap;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.InstalledFiles;
import potluck.share.content.Item;
import potluck.share.content.Manifest;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;
import potluck.share.content.Stamp;
import potluck.share.store.Snapshot.Original;

/** Copies a user's files into the store, reading only those that changed since it last saw them. */
public final class Packer {
    private static final int REMEMBERED_BUNDLES = 8;
    private static final int MAX_REMEMBERED_FILES = 2000;

    private final Store store;
    private final Path temporary;
    private final Map<Path, Original> hashed = Collections.synchronizedMap(new LRUMap<>(SizeLimits.MAX_FILES, 1));

    // A runtime is hundreds of files, and the same for job after job.
    private final Map<List<Item>, Snapshot> packed = Collections.synchronizedMap(new LRUMap<>(REMEMBERED_BUNDLES, 1));

    /** {@code temporary} must be on the store's file system. */
    public Packer(Store store, Path temporary) {
        this.store = store;
        this.temporary = temporary;
    }

    public Snapshot pack(List<Item> items) throws IOException {
        Snapshot earlier = packed.get(items);
        Snapshot again = earlier == null ? null : renew(earlier);
        if (again != null) return again;
        Snapshot fresh = packAfresh(items);
        // What a directory holds can change while each of its files stays as it was.
        boolean onlyFiles = items.stream().allMatch(item -> fresh.originals().containsKey(item.path()));
        if (onlyFiles && items.size() <= MAX_REMEMBERED_FILES) packed.put(List.copyOf(items), fresh);
        return fresh;
    }

    /** Null unless every file, and its copy in the store, is as it was. */
    private @Nullable Snapshot renew(Snapshot earlier) {

        Store.Pins pins = store.pins();
        if (store.isIntact(pins.pin(earlier.id(), false))
                && earlier.originals().values().stream().allMatch(original -> isUnchanged(original, pins)))
            return new Snapshot(earlier.id(), earlier.manifest(), earlier.originals(), earlier.withheld(), pins);
        pins.close();
        return null;
    }

    private boolean isUnchanged(Original original, Store.Pins pins) {
        // Opening a named pipe that has taken its place would block.
        if (!Files.isRegularFile(original.source())) return false;
        try (InputStream opened = Files.newInputStream(original.source())) {
            return original.equals(known(original.source(), Stamp.ofTarget(original.source()), pins));
        } catch (IOException e) {
            return false;
        }
    }

    private @Nullable Original known(Path source, Stamp stamp, Store.Pins pins) {
        Original known = hashed.get(source);
        boolean holds = known != null
                && known.stamp().equals(stamp)
                && store.isIntact(pins.pin(known.content(), stamp.isExecutable()));
        return holds ? known : null;
    }

    private Snapshot packAfresh(List<Item> items) throws IOException {

        Inventory inventory = Inventory.of(items);
        Store.Pins pins = store.pins();
        try {
            List<Manifest.Entry> entries = new ArrayList<>();
            Map<String, Original> originals = new HashMap<>();
            for (Map.Entry<String, Path> file : inventory.files.entrySet()) {
                Original original = snapshot(file.getValue(), pins);
                originals.put(file.getKey(), original);
                entries.add(new Manifest.Entry(
                        file.getKey(),
                        original.content(),
                        original.stamp().isExecutable(),
                        InstalledFiles.originOf(original.source())));
            }
            Manifest manifest = new Manifest(List.copyOf(inventory.directories), entries, inventory.links);
            return new Snapshot(save(manifest, pins), manifest, originals, List.copyOf(inventory.withheld), pins);
        } catch (IOException | RuntimeException e) {
            pins.close();
            throw e;
        }
    }

    private Original snapshot(Path source, Store.Pins pins) throws IOException {
        // Opened before it is stamped: opening makes an NFS client ask the server instead of its cache.
        try (InputStream in = open(source)) {
            long startNanos = Stamp.nowNanos();
            Stamp stamp = stamp(source);
            Original known = known(source, stamp, pins);
            if (known != null) return known;
            Original original = new Original(source, stamp, copyIn(source, in, stamp, pins));
            if (stamp.settledBefore(startNanos)) hashed.put(source, original);
            return original;
        }
    }

    private Content copyIn(Path source, InputStream in, Stamp stamp, Store.Pins pins) throws IOException {
        if (stamp.size() > Content.PIECE_BYTES) store.makeRoom(stamp.size());
        Path copy = temporary.resolve(SafeNames.unique());
        try {
            Content content;
            try (OutputStream out = Disk.create(copy)) {
                content = Content.copy(in, out, stamp.size());
            }
            if (content.size() != stamp.size() || !stamp.equals(stamp(source))) throw changed(source);
            adopt(copy, pins.pin(content, stamp.isExecutable()), content);
            return content;
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    private Content save(Manifest manifest, Store.Pins pins) throws IOException {
        byte[] bytes = manifest.encode();
        if (bytes.length > SizeLimits.MAX_MANIFEST_BYTES) {
            throw SizeLimits.tooLarge("the names of its files are too long in all")
                    .exception();
        }
        Content id = Content.of(bytes);
        Blob blob = pins.pin(id, false);
        if (store.isIntact(blob)) return id;
        Path copy = temporary.resolve(SafeNames.unique());
        try {
            adopt(Files.write(copy, bytes), blob, id);
            return id;
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    private void adopt(Path copy, Blob blob, Content content) throws IOException {
        while (true) {
            long seen = store.releases();
            Store.Claim claim = store.claim(blob, store.newTransfer());
            if (claim == Store.Claim.INTACT) return;
            if (claim == Store.Claim.GRANTED) break;
            store.awaitRelease(seen);
        }
        try (Filling filling = new Filling(store, blob, content)) {
            filling.adopt(copy);
        }
    }

    private static InputStream open(Path source) {
        try {
            return Files.newInputStream(source);
        } catch (IOException e) {
            throw Inventory.unreadable(source, e);
        }
    }

    private static Stamp stamp(Path source) {
        try {
            return Stamp.ofTarget(source);
        } catch (IOException e) {
            throw changed(source);
        }
    }

    private static FailureException changed(Path source) {
        return Failure.tryAgain(
                        "cannot send " + source,
                        "it changed while it was being read",
                        "wait until whatever writes it has finished, and run the job again")
                .exception();
    }

    /** Fails as {@link #pack} would on what cannot be sent, and copies nothing. */
    public void check(List<Item> items) throws IOException {
        for (Path file : Inventory.of(items).files.values()) open(file).close();
    }
}
