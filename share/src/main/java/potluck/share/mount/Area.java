package potluck.share.mount;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.JobTicket;
import potluck.share.content.Manifest;
import potluck.share.content.Pulse;
import potluck.share.content.TreeCopy;
import potluck.share.store.Blob;
import potluck.share.store.Snapshot;
import potluck.share.store.Store;

/** The directory on a share or export that this agent alone writes. No call here hangs when the mount does. */
public final class Area {
    private static final Logger LOG = LoggerFactory.getLogger(Area.class);

    /**
     * What to publish.
     *
     * @param shared what the shared directory starts with, if the job has one
     */
    public record Order(
            String ticket,
            Map<String, Snapshot> bundles,
            String hostfile,
            @Nullable Manifest shared) {}

    private final Path mount;
    private final boolean exported;
    private final String name;
    private final Store store;
    private final MountGuard guard;
    private final PublishedBundles bundles;

    /** Bundles from before a restart: nothing vouches for their files. */
    private @Nullable List<Path> leftovers;

    public Area(Path mount, boolean exported, String name, Store store, MountGuard guard, long idleLimitBytes) {
        this.mount = mount;
        this.exported = exported;
        this.name = name;
        this.store = store;
        this.guard = guard;
        this.bundles = new PublishedBundles(store, mount.resolve(name).resolve(JobDirectory.BUNDLES), idleLimitBytes);
    }

    public Path mount() {
        return mount;
    }

    /** An export comes and goes with {@code share setup}, while the agent runs. It is on a local disk. */
    public boolean isOffered() {
        return !exported || (Files.isDirectory(mount) && Files.isWritable(mount));
    }

    public boolean isExport() {
        return exported;
    }

    /** One job's directory here. */
    public final class Posting {
        private final Path directory;
        private final boolean lasting;
        private final List<PublishedBundles.Copy> copies = new ArrayList<>();
        private String proof = "";

        private Posting(String ticket, boolean lasting) {
            this.directory = jobs().resolve(lasting ? ticket : JobDirectory.DISPOSABLE + ticket);
            this.lasting = lasting;
        }

        public Path directory() {
            return directory;
        }

        public Path sharedDir() {
            return directory.resolve(JobDirectory.SHARED);
        }

        public JobTicket.Location location() {
            return new JobTicket.Location(
                    exported ? null : mount.toString(),
                    name,
                    directory.getFileName().toString(),
                    proof);
        }

        /** Runs work on this mount for which there is no alternative. */
        public <T> T insist(MountGuard.Work<T> work) throws IOException {
            return guard.run(mount, guard.timeouts().bulk(), work);
        }

        /** Lets its bundles go. A lasting directory keeps its hostfile, and its shared directory if told to. */
        public void withdraw(boolean keepShared) {
            releaseBundles();
            tidy(pulse -> {
                if (!lasting) Disk.delete(directory, pulse);
                else if (!keepShared) Disk.delete(sharedDir(), pulse);
                bundles.collect(pulse);
            });
        }

        private synchronized void hold(PublishedBundles.Copy copy) {
            copies.add(copy);
        }

        private synchronized void releaseBundles() {
            copies.forEach(bundles::release);
            copies.clear();
        }
    }

    /** A {@code lasting} directory stays until it is forgotten, since the job's record names its hostfile. */
    public Posting publish(Order order, boolean lasting) throws IOException {
        Posting posting = new Posting(order.ticket(), lasting);
        Duration step = order.shared() == null
                ? guard.timeouts().mount()
                : guard.timeouts().bulk();
        return guard.run(mount, step, pulse -> {
            try {
                prepare(pulse);
                write(order, posting, pulse);
                // The last beat fails if the caller gave up meanwhile, and then nobody else will clean up.
                pulse.beat();
                return posting;
            } catch (IOException | RuntimeException e) {
                posting.releaseBundles();
                Disk.deleteQuietly(posting.directory);
                throw e;
            }
        });
    }

    /** A lasting directory that an earlier agent has made, if it is one of this area's. */
    public Optional<Posting> reopen(Path jobDirectory) {
        return Optional.of(jobDirectory)
                .filter(directory -> jobs().equals(directory.getParent()))
                .map(directory -> new Posting(String.valueOf(directory.getFileName()), true));
    }

    /** Deletes that job's directory, if it is one of this area's. */
    public void forget(Path jobDirectory) {
        if (jobs().equals(jobDirectory.getParent())) tidy(pulse -> Disk.delete(jobDirectory, pulse));
    }

    /** Removes what an earlier run of the agent left here. */
    public void sweep() {
        tidy(pulse -> {
            if (!Files.isDirectory(mount.resolve(name))) return;
            for (Path bundle : prepare(pulse)) Disk.delete(bundle, pulse);
        });
    }

    private void write(Order order, Posting posting, Pulse pulse) throws IOException {
        Map<String, String> directories = new TreeMap<>();
        for (Map.Entry<String, Snapshot> bundle : order.bundles().entrySet()) {
            PublishedBundles.Copy copy = bundles.acquire(bundle.getValue(), pulse);
            posting.hold(copy);
            directories.put(bundle.getKey(), copy.directory.getFileName().toString());
        }
        pulse.beat();
        posting.proof = JobDirectory.write(posting.directory, order.ticket(), directories, order.hostfile(), draft -> {
            Manifest shared = order.shared();
            if (shared == null) return;
            TreeCopy.SHARED.write(
                    shared,
                    file -> store.path(Blob.keyOf(file.content(), file.executable())),
                    draft.resolve(JobDirectory.SHARED),
                    pulse);
        });
    }

    /** Makes the area if it is missing, and returns the bundles that were in it before this agent started. */
    private synchronized List<Path> prepare(Pulse pulse) throws IOException {
        Path root = mount.resolve(name);
        if (!Files.isDirectory(root)) Disk.createDirectory(root, 0755);
        // Not listable, so that only those with a ticket find a job's writable directory.
        for (Path directory : List.of(jobs(), root.resolve(JobDirectory.BUNDLES))) {
            if (!Files.isDirectory(directory)) Disk.createDirectory(directory, 0711);
        }
        if (leftovers == null) {
            JobDirectory.sweep(jobs(), pulse);
            leftovers = Disk.list(root.resolve(JobDirectory.BUNDLES));
        }
        return leftovers;
    }

    private interface Chore {
        void run(Pulse pulse) throws IOException;
    }

    private void tidy(Chore chore) {
        try {
            guard.run(mount, guard.timeouts().mount(), pulse -> {
                chore.run(pulse);
                return true;
            });
        } catch (IOException e) {
            LOG.warn("cannot clean up in {}: {}", mount, Failures.describe(e));
        }
    }

    private Path jobs() {
        return mount.resolve(name).resolve(JobDirectory.JOBS);
    }
}
