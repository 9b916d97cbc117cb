package potluck.share;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.platform.RawPaths;
import potluck.platform.state.StateFile;
import potluck.share.ReceivedJob.Bundles;
import potluck.share.ReceivedJob.Workplace;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.JobTicket;
import potluck.share.content.Manifest;
import potluck.share.content.Pulse;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;
import potluck.share.content.Stamp;
import potluck.share.content.TreeCopy;
import potluck.share.mount.MountFinder;
import potluck.share.mount.MountGuard;
import potluck.share.mount.MountedJob;
import potluck.share.pieces.FetchProgress;
import potluck.share.pieces.PieceCache;
import potluck.share.results.Baseline;
import potluck.share.results.KeptResults;
import potluck.share.store.Blob;
import potluck.share.store.Store;
import potluck.share.store.Transfer;
import potluck.share.store.TreeCache;

/** The worker's side of one job: reads it from a mount if it can, and stages it if not. */
final class Reception {
    private static final Logger LOG = LoggerFactory.getLogger(Reception.class);

    private static final int MAX_REMEMBERED_BYTES = 256 << 10;

    /** What all jobs on this node have in common. */
    record Node(
            KeptResults kept,
            Path owed,
            Store store,
            TreeCache trees,
            MountFinder finder,
            MountGuard guard,
            Path scratch,
            Map<Content, Manifest> manifests) {}

    private final Node node;
    private final JobTicket ticket;

    private final Transfer transfer;
    private final Deque<Runnable> cleanup = new ArrayDeque<>();
    private @Nullable Workplace shared;
    private @Nullable String shareProblem;

    Reception(Node node, JobTicket ticket, Transfer transfer) {
        this.node = node;
        this.ticket = ticket;

        this.transfer = transfer;
    }

    ReceivedJob receive(String submitterAddress, PieceCache pieces, FetchProgress progress) throws IOException {
        try {
            if (ticket.sharedDir()) shared = findSharedDir();
            ReceivedJob mounted = fromMount(submitterAddress);
            return mounted != null ? mounted : stage(pieces, progress);
        } catch (IOException | RuntimeException e) {
            release();
            throw e;
        }
    }

    private @Nullable Workplace findSharedDir() throws IOException {
        List<String> reasons = new ArrayList<>();
        MountFinder.SharedDir found = node.finder().findSharedDir(ticket, reasons);
        if (found == null) {
            shareProblem = reasons.isEmpty()
                    ? "the submitter has no share"
                    : "this node cannot write the submitter's share\n" + String.join("\n", reasons);
            return null;
        }
        return onShare(node, found.mount(), found.directory());
    }

    private static Workplace onShare(Node node, Path mount, Path directory) {
        return new Workplace(directory, true, Manifest.EMPTY, sink -> {
            try {
                node.guard().run(mount, node.guard().timeouts().bulk(), pulse -> {
                    openToAll(directory, pulse);
                    return true;
                });
            } catch (IOException e) {
                LOG.warn("cannot open {} to the submitter: {}", directory, Failures.describe(e));
            }
        });
    }

    /** Lets the submitter, who is another user, read and delete what this node's ranks made. */
    private static void openToAll(Path path, Pulse pulse) throws IOException {
        pulse.beat();
        try {
            Stamp stamp = Stamp.of(path);
            int wanted = stamp.isDirectory() ? 0777 : stamp.isFile() ? 0444 : 0;
            try {
                if ((stamp.mode() & wanted) != wanted) Disk.chmod(path, (stamp.mode() & 0777) | wanted);
            } catch (FileSystemException e) {
                LOG.trace("{} belongs to another node's user, who opens it", path, e);
            }
            if (!stamp.isDirectory()) return;
            Disk.forEachChild(path, child -> {
                openToAll(child, pulse);
                return true;
            });
        } catch (FileSystemException e) {
            LOG.debug("cannot look into {}", path, e);
        }
    }

    private @Nullable ReceivedJob fromMount(String address) throws IOException {
        List<String> reasons = new ArrayList<>();
        MountedJob job = node.finder().findBundles(ticket, address, reasons);
        if (job != null) {
            Manifest work = job.manifests().getOrDefault(Share.WORK, Manifest.EMPTY);
            Path scratch = newScratch(work);
            try {
                Workplace workplace = node.guard()
                        .run(
                                job.mount(),
                                node.guard().timeouts().mount(),
                                pulse -> workplace(scratch, work, job.roots(), pulse));
                return finish(new Bundles(true, job.roots(), 0), workplace, scratch);
            } catch (IOException e) {
                if (Failures.isFullDisk(e) || Thread.currentThread().isInterrupted()) throw e;
                reasons.add(Failures.describe(e));
            }
        }
        if (!reasons.isEmpty()) LOG.info("staging {}, since no mount will do: {}", ticket.id(), reasons);
        return null;
    }

    private ReceivedJob stage(PieceCache pieces, FetchProgress progress) throws IOException {
        Store.Pins pins = node.store().pins();
        cleanup.push(pins::close);
        Map<String, Manifest> manifests = fetchManifests(pieces, pins);
        List<Manifest.Entry> files = manifests.values().stream()
                .flatMap(manifest -> manifest.files().stream())
                .toList();
        List<Blob> blobs = pieces.fill(files, pins, progress);
        transfer.end();

        Map<String, Path> roots = new HashMap<>();
        int first = 0;
        for (Map.Entry<String, JobTicket.BundleId> bundle : ticket.bundles().entrySet()) {
            Manifest manifest = manifests.getOrDefault(bundle.getKey(), Manifest.EMPTY);
            List<Blob> own = blobs.subList(first, first + manifest.files().size());
            first += own.size();
            TreeCache.Use tree = node.trees().use(bundle.getValue().manifest().id(), manifest, own);
            cleanup.push(tree.release());
            requireRunnable(tree.root(), manifest);
            roots.put(bundle.getKey(), tree.root());
        }
        Manifest work = manifests.getOrDefault(Share.WORK, Manifest.EMPTY);
        Path scratch = newScratch(work);
        Workplace workplace = workplace(scratch, work, roots, Failures::stopIfInterrupted);
        return finish(new Bundles(false, roots, pieces.fetchedBytes()), workplace, scratch);
    }

    /** In the ticket's order. A manifest travels as any file does. */
    private Map<String, Manifest> fetchManifests(PieceCache pieces, Store.Pins pins) throws IOException {
        List<Manifest.Entry> wanted = new ArrayList<>();
        ticket.bundles().forEach((name, id) -> wanted.add(new Manifest.Entry(name, id.manifest(), false, "")));
        pieces.fill(wanted, pins, (done, total) -> {});
        Map<String, Manifest> manifests = new LinkedHashMap<>();
        long entries = 0;
        long bytes = 0;
        for (Manifest.Entry file : wanted) {
            Manifest manifest = decode(file.content());
            entries += manifest.entryCount();
            bytes += manifest.bytes();
            SizeLimits.require(entries, bytes);
            manifests.put(file.path(), manifest);
        }
        return manifests;
    }

    private Manifest decode(Content id) throws IOException {
        Manifest known = node.manifests().get(id);
        if (known != null) return known;
        byte[] bytes = Files.readAllBytes(node.store().path(Blob.keyOf(id, false)));
        try {
            Manifest manifest = Manifest.decode(bytes);
            if (bytes.length <= MAX_REMEMBERED_BYTES) node.manifests().put(id, manifest);
            return manifest;
        } catch (IOException e) {
            throw Failure.cannot(
                            "the list of the job's files is not valid",
                            Failures.describe(e),
                            "install the same version of potluck on the submitter and on this node")
                    .exception();
        }
    }

    private static void requireRunnable(Path root, Manifest manifest) {
        for (Manifest.Entry file : manifest.files()) {
            if (!file.executable()) continue;
            if (Files.isExecutable(RawPaths.resolve(root, file.path()))) return;
            throw Failure.cannot(
                            "cannot run programs from this node's cache",
                            root + " is on a file system that is mounted noexec",
                            "set POTLUCK_HOME to a directory on another file system, and start the agent again")
                    .exception();
        }
    }

    private Path newScratch(Manifest work) throws IOException {
        if (!ticket.sharedDir()) node.store().makeRoom(work.bytes());
        Path scratch = Files.createDirectory(node.scratch().resolve(SafeNames.unique()));
        cleanup.push(() -> Disk.deleteQuietly(scratch));
        return scratch;
    }

    private Workplace workplace(Path scratch, Manifest work, Map<String, Path> roots, Pulse pulse) throws IOException {
        if (shared != null) return shared;
        Path directory = scratch.resolve("work");
        if (ticket.sharedDir())
            return new Workplace(Files.createDirectory(directory), true, Manifest.EMPTY, sink -> {});
        Path source = roots.getOrDefault(Share.WORK, scratch);
        TreeCopy.SCRATCH.write(work, file -> RawPaths.resolve(source, file.path()), directory, pulse);
        pulse.beatBeforeBulk();
        Baseline baseline = Baseline.ofScratch(directory, work);
        return new Workplace(directory, false, work, sink -> baseline.reportChanges(sink, Pulse.NONE));
    }

    private ReceivedJob finish(Bundles bundles, Workplace workplace, Path scratch) throws IOException {
        Path temp = Disk.createDirectory(scratch.resolve("tmp"), 0700);
        return new ReceivedJob(
                bundles, workplace, shareProblem, temp, node.kept().placeOf(ticket.id()), keep -> {
                    if (keep) keep(node, scratch, workplace.directory(), ticket.id());
                    release();
                    node.kept().deleteExpired();
                });
    }

    private static void keep(Node node, Path scratch, Path work, String ticketId) {
        node.kept().keep(work, ticketId);
        try {
            if (Files.exists(scratch.resolve(JobNote.NAME)))
                Files.move(
                        scratch.resolve(JobNote.NAME), node.owed().resolve(ticketId), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            LOG.warn("the results of {} are kept, but will not be delivered: {}", ticketId, Failures.describe(e));
        }
    }

    /** A job that an earlier agent had started in {@code scratch}. Its bundles are where that put them. */
    static ReceivedJob reopen(Node node, Path scratch) throws IOException {
        JobNote note = JobNote.read(scratch.resolve(JobNote.NAME));
        Path work = scratch.resolve("work");
        Baseline baseline = Baseline.ofShared(work, note.work());
        var where = StateFile.readIfSound(scratch.resolve(ReceivedJob.Whereabouts.NAME), ReceivedJob.Whereabouts.class)
                .orElse(new ReceivedJob.Whereabouts(new Bundles(false, Map.of(), 0), work, false, null));
        ReceivedJob job = new ReceivedJob(
                where.bundles(),
                where.shared()
                        ? onShare(node, where.directory(), where.directory())
                        : new Workplace(work, false, note.work(), sink -> baseline.reportChanges(sink, Pulse.NONE)),
                where.shareProblem(),
                scratch.resolve("tmp"),
                node.kept().placeOf(note.ticketId()),
                keep -> {
                    if (keep) keep(node, scratch, work, note.ticketId());
                    Disk.deleteQuietly(scratch);
                });
        job.label(note.label());
        return job;
    }

    private void release() {
        while (!cleanup.isEmpty()) cleanup.pop().run();
    }
}
