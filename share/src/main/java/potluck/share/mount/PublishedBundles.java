package potluck.share.mount;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.Pulse;
import potluck.share.content.SafeNames;
import potluck.share.content.Stamp;
import potluck.share.content.TreeCopy;
import potluck.share.store.Blob;
import potluck.share.store.Snapshot;
import potluck.share.store.Store;

/**
 * The bundles in one area. Each is copied there once, under a name of its own, for all the jobs that use it. Only this
 * agent's jobs refer to them, so counting users in memory is enough to know when one can go.
 */
final class PublishedBundles {
    private static final int MAX_IDLE = 32;
    private static final long WAIT_SLICE_MILLIS = 100;

    static final class Copy {
        final Path directory;
        private final long bytes;
        private final long fingerprint;
        private int users = 1;

        private Copy(Path directory, long bytes, long fingerprint) {
            this.directory = directory;
            this.bytes = bytes;
            this.fingerprint = fingerprint;
        }
    }

    private final Store store;
    private final Path directory;
    private final long idleLimitBytes;
    private final Map<String, Copy> current = new LinkedHashMap<>(16, 0.75f, true);
    private final List<Copy> retired = new ArrayList<>();
    private final Map<String, CountDownLatch> busy = new ConcurrentHashMap<>();

    PublishedBundles(Store store, Path directory, long idleLimitBytes) {
        this.store = store;
        this.directory = directory;
        this.idleLimitBytes = idleLimitBytes;
    }

    /** Touches the mount. The result must be released. */
    Copy acquire(Snapshot bundle, Pulse pulse) throws IOException {
        String id = bundle.id().id();
        CountDownLatch turn = takeTurn(id, pulse);
        try {
            Copy known = use(id);
            if (known != null) {
                boolean intact = false;
                try {
                    intact = Files.exists(known.directory) && fingerprint(known.directory, pulse) == known.fingerprint;
                } finally {
                    if (!intact) retire(id, known);
                }
                if (intact) return known;
            }
            Copy fresh = write(bundle, id, pulse);
            synchronized (this) {
                current.put(id, fresh);
            }
            return fresh;
        } finally {
            busy.remove(id);
            turn.countDown();
        }
    }

    synchronized void release(Copy copy) {
        copy.users--;
    }

    /** Touches the mount: deletes the copies that were altered, and the oldest idle ones beyond the limit. */
    void collect(Pulse pulse) throws IOException {
        for (Copy copy : garbage()) {
            Disk.delete(copy.directory, pulse);
            synchronized (this) {
                retired.remove(copy);
            }
        }
    }

    private synchronized List<Copy> garbage() {
        List<Copy> idle =
                current.values().stream().filter(copy -> copy.users == 0).toList();
        long bytes = idle.stream().mapToLong(copy -> copy.bytes).sum();
        int count = idle.size();
        for (Iterator<Copy> oldest = idle.iterator(); count > MAX_IDLE || bytes > idleLimitBytes; count--) {
            Copy copy = oldest.next();
            current.values().remove(copy);
            retired.add(copy);
            bytes -= copy.bytes;
        }
        return retired.stream().filter(copy -> copy.users == 0).toList();
    }

    private synchronized @Nullable Copy use(String id) {
        Copy copy = current.get(id);
        if (copy != null) copy.users++;
        return copy;
    }

    private synchronized void retire(String id, Copy copy) {
        current.remove(id);
        retired.add(copy);
        copy.users--;
    }

    /** Jobs that want one bundle at once take turns, so that it is copied once. */
    private CountDownLatch takeTurn(String id, Pulse pulse) throws IOException {
        CountDownLatch mine = new CountDownLatch(1);
        try {
            for (CountDownLatch other = busy.putIfAbsent(id, mine); other != null; other = busy.putIfAbsent(id, mine)) {
                while (!other.await(WAIT_SLICE_MILLIS, TimeUnit.MILLISECONDS)) pulse.beat();
            }
        } catch (InterruptedException e) {
            throw Failures.interrupted();
        }
        return mine;
    }

    private Copy write(Snapshot bundle, String id, Pulse pulse) throws IOException {
        Path target = directory.resolve(id.substring(0, 16) + "-" + SafeNames.unique());
        JobDirectory.build(target, draft -> {
            Disk.chmod(Files.copy(store.path(id), draft.resolve(JobDirectory.BUNDLE_MANIFEST)), 0444);
            TreeCopy.PUBLISHED.write(
                    bundle.manifest(),
                    file -> store.path(Blob.keyOf(file.content(), file.executable())),
                    draft.resolve(JobDirectory.BUNDLE_FILES),
                    pulse);
        });
        return new Copy(target, bundle.bytes(), fingerprint(target, pulse));
    }

    /** Changes when anything beneath {@code path} does: a job on a writable share can alter what it was given. */
    private static long fingerprint(Path path, Pulse pulse) throws IOException {
        pulse.beat();
        Stamp stamp = Stamp.of(path);
        long sum = stamp.changedNanos() + 31 * (stamp.modifiedNanos() + 31 * (stamp.size() + 31L * stamp.mode()));
        if (stamp.isDirectory()) {
            for (Path child : Disk.list(path)) sum = 31 * sum + fingerprint(child, pulse);
        }
        return sum;
    }
}
