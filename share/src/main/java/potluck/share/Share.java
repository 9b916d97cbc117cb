package potluck.share;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.commons.collections4.map.LRUMap;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.platform.host.NfsLayout;
import potluck.platform.host.SystemFiles;
import potluck.platform.time.Clock;
import potluck.protocol.files.FileService;
import potluck.share.content.Bundle;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.Item;
import potluck.share.content.JobTicket;
import potluck.share.content.Manifest;
import potluck.share.content.SafeNames;
import potluck.share.content.Timeouts;
import potluck.share.mount.Area;
import potluck.share.mount.MountFinder;
import potluck.share.mount.MountGuard;
import potluck.share.mount.MountedJob;
import potluck.share.mount.NfsProof;
import potluck.share.pieces.FetchProgress;
import potluck.share.pieces.PieceCache;
import potluck.share.pieces.PieceFetcher;
import potluck.share.pieces.PieceServer;
import potluck.share.pieces.Source;
import potluck.share.results.KeptResults;
import potluck.share.store.Blob;
import potluck.share.store.Packer;
import potluck.share.store.Snapshot;
import potluck.share.store.Store;
import potluck.share.store.Transfer;
import potluck.share.store.TreeCache;

/**
 * One agent's files. Every method blocks and may be called from many threads at once. An expected failure is a
 * {@link potluck.core.FailureException}; an interrupted call throws one with status 130 and keeps the thread's flag.
 */
public final class Share implements Closeable {
    /** The bundle that ranks work in, and whose changes come back. */
    public static final String WORK = "work";

    /** The bundle with copies of files of the workspace, under their whole paths. */
    public static final String AHEAD = "ahead";

    private static final int REMEMBERED_MANIFESTS = 12;

    /**
     * Where this node keeps and finds files.
     *
     * @param cacheDir private to this agent
     * @param cacheLimitBytes how much to keep for later jobs; running jobs may hold more
     * @param shareDir the directory given with {@code --share}
     * @param exportDir what {@code share setup} exports; used whenever it exists and is writable
     * @param automountRoot where a peer's export appears, under the peer's address
     */
    public record Settings(
            Path cacheDir, long cacheLimitBytes, @Nullable Path shareDir, Path exportDir, Path automountRoot) {
        public Settings {
            if (cacheLimitBytes < 0) throw new IllegalArgumentException("the cache's limit is negative");
            cacheDir = cacheDir.toAbsolutePath().normalize();
            shareDir = shareDir == null ? null : shareDir.toAbsolutePath().normalize();
            exportDir = exportDir.toAbsolutePath().normalize();
            automountRoot = automountRoot.toAbsolutePath().normalize();
        }

        public static Settings withDefaults(Path cacheDir, long cacheLimitBytes, @Nullable Path shareDir) {
            return new Settings(cacheDir, cacheLimitBytes, shareDir, NfsLayout.EXPORT_DIR, NfsLayout.AUTOMOUNT_ROOT);
        }
    }

    private final Path cacheDir;
    private final Clock clock;
    private final Timeouts timeouts;
    private final Packer packer;
    private final Publisher publisher;
    private final PieceServer server;
    private final Offers offers;
    private final Reception.Node node;
    private final List<Path> leftEarlier;
    private final Runnable sweep;

    private Share(Settings settings, Clock clock, Timeouts timeouts) throws IOException {
        this.cacheDir = settings.cacheDir();
        this.clock = clock;
        this.timeouts = timeouts;
        CacheLayout cache = CacheLayout.prepare(cacheDir);
        leftEarlier = Disk.list(cache.scratch());
        long limit = settings.cacheLimitBytes();
        Store store = new Store(cache.store(), limit, clock);
        Executor threads = MountGuard.newThreads();
        MountGuard guard = new MountGuard(threads, clock, timeouts);

        List<Area> areas = new ArrayList<>();
        Path shareDir = settings.shareDir();
        if (shareDir != null) areas.add(new Area(shareDir, false, cache.areaName(), store, guard, limit));
        // A --share that is the export's own directory must not be the same area twice.
        areas.add(new Area(settings.exportDir(), true, cache.areaName() + "-nfs", store, guard, limit));
        Area own = new Area(cache.shared(), false, "own", store, guard, limit);
        sweep = () -> Stream.concat(areas.stream(), Stream.of(own)).forEach(area -> threads.execute(area::sweep));

        packer = new Packer(store, cache.scratch());
        publisher = new Publisher(store, areas, own, cache.jobs());
        server = new PieceServer(store, timeouts, clock);
        offers = new Offers(packer, publisher, cache.scratch());
        KeptResults kept = new KeptResults(cache.kept(), clock);
        kept.deleteExpired();
        node = new Reception.Node(
                kept,
                cache.owed(),
                store,
                TreeCache.open(store, cache.trees(), clock),
                new MountFinder(shareDir, settings.automountRoot(), guard),
                guard,
                cache.scratch(),
                Collections.synchronizedMap(new LRUMap<>(REMEMBERED_MANIFESTS, 1)));
    }

    /** Also removes what a crash left behind. Only one share may be open on a cache directory. */
    public static Share open(Settings settings, Clock clock) {
        return open(settings, clock, Timeouts.DEFAULT);
    }

    static Share open(Settings settings, Clock clock, Timeouts timeouts) {
        return attempt("cannot open the cache", settings.cacheDir(), () -> new Share(settings, clock, timeouts));
    }

    /** Removes from this node's shares what earlier agents have left. The workers of a job that has outlived one may still be reading that. */
    public void sweepShares() {
        sweep.run();
    }

    /** Fails if the items cannot be packed as they are now. */
    public void check(List<Item> items) {
        attempt("cannot take a copy of the job's files", cacheDir, () -> {
            packer.check(items);
            return items;
        });
    }

    /** Takes a snapshot of the items, so that later edits do not reach the job. */
    public Bundle pack(List<Item> items) {
        return attempt("cannot take a copy of the job's files", cacheDir, () -> packer.pack(items));
    }

    /**
     * Makes open bundles available to workers. A share that cannot be written is passed over.
     */
    public PublishedJob publish(
            JobId job, int attempt, Map<String, Bundle> bundles, String hostfile, boolean sharedDir) {
        Map<String, Snapshot> snapshots = new TreeMap<>();
        bundles.forEach((name, bundle) -> {
            SafeNames.requireWord("bundle name", name);
            snapshots.put(name, (Snapshot) bundle);
        });
        PublishedJob published = attempt(
                "cannot write the job's directory",
                cacheDir,
                () -> publisher.publish(job, attempt, snapshots, hostfile, sharedDir));
        server.expect(published.ticket().id()).end();
        return published;
    }

    /** One that an earlier agent has published, and whose workers have all that they need. The last three are as that job gave them. */
    public PublishedJob reopen(
            JobId job,
            int attempt,
            JobTicket ticket,
            Path hostfile,
            Map<String, Snapshot.Original> originals,
            String sharedStart) {
        return attempt(
                "cannot find the job's directory",
                cacheDir,
                () -> publisher.reopen(
                        job,
                        attempt,
                        ticket,
                        hostfile,
                        new PublishedJob.Contents(
                                originals,
                                Map.of(),
                                sharedStart.isEmpty()
                                        ? Manifest.EMPTY
                                        : Manifest.decode(Base64.getDecoder().decode(sharedStart)))));
    }

    /** Deletes what is left of the closed job that has this hostfile. A path that is not one of ours is ignored. */
    public void forget(Path hostfile) {
        publisher.forget(hostfile);
    }

    /**
     * Makes a job's files usable on this node.
     *
     * @param sources in the order that {@link potluck.share.pieces.SourceOrder} gives
     */
    public ReceivedJob receive(
            JobTicket ticket, String submitterAddress, List<Source> sources, FetchProgress progress) {
        Transfer transfer = server.expect(ticket.id());
        try {
            requireOurVersion(ticket);
            PieceCache pieces = pieces(ticket.id(), transfer, sources);
            return attempt(
                    "cannot store the job's files",
                    cacheDir,
                    () -> new Reception(node, ticket, transfer).receive(submitterAddress, pieces, progress));
        } finally {
            transfer.end();
        }
    }

    /** The jobs that had started when the agent before this one ended. Call this once, and close each in time. */
    public List<ReceivedJob> leftByEarlierAgent() {
        List<ReceivedJob> jobs = new ArrayList<>();
        for (Path scratch : leftEarlier) {
            try {
                jobs.add(Reception.reopen(node, scratch));
            } catch (IOException e) {
                // Its note was cut off, so its ranks never started.
                Disk.deleteQuietly(scratch);
            }
        }
        return jobs;
    }

    /** The newest first. */
    public List<OwedResults> owed() {
        List<OwedResults> owed = new ArrayList<>();
        for (Path note : SystemFiles.list(node.owed())) {
            OwedResults results = new OwedResults(note, node.kept().placeOf(String.valueOf(note.getFileName())));
            if (Files.exists(results.directory())) owed.add(results);
            else results.delete();
        }
        if (!owed.isEmpty()) node.kept().deleteExpired();
        owed.sort(Comparator.comparingLong(
                results -> -results.directory().toFile().lastModified()));
        return owed;
    }

    /** The way to the pieces of the software that those sources offer under {@code key}. The caller closes it. */
    public PieceCache softwarePieces(String key, List<Source> sources) {
        return pieces(key, node.store().newTransfer(), sources);
    }

    /** The files of the cache that have those bytes, one after another, if it has them all. */
    public Optional<List<Path>> cached(Content content) throws IOException {
        for (boolean isExecutable : List.of(false, true)) {
            Path whole = node.store().path(Blob.keyOf(content, isExecutable));
            if (Files.exists(whole) && content.isIn(whole)) return Optional.of(List.of(whole));
        }
        if (content.pieces() < 2) return Optional.empty();
        List<Path> pieces = new ArrayList<>();
        for (int i = 0; i < content.pieces(); i++) {
            Path piece = node.store().path(Blob.keyOf(content.piece(i), false));
            if (!Files.exists(piece) || !content.piece(i).isIn(piece)) return Optional.empty();
            pieces.add(piece);
        }
        return Optional.of(pieces);
    }

    private PieceCache pieces(String ticket, Transfer transfer, List<Source> sources) {
        return new PieceCache(node.store(), transfer, new PieceFetcher(ticket, sources, timeouts, clock));
    }

    /** Serves pieces of that software to the nodes that know {@code key}, until the result is closed. */
    public Closeable offerSoftware(String key, PieceServer.Software software) {
        return server.offer(key, software);
    }

    /** Whether this node has that live directory of {@code submitter} over NFS, at the same path and as the same user. */
    public boolean hasOverNfs(Path directory, FileService submitter) throws IOException {
        return NfsProof.holds(directory, submitter, node.guard());
    }

    /** Answers one authenticated peer until it has finished. The caller then closes the connection. */
    public void serve(InputStream in, OutputStream out) throws IOException {
        server.serve(in, out);
    }

    /** Something new on each of this node's shares, for peers to {@link #probe}. */
    public ShareOffer offer() {
        return attempt("cannot make a sample job", cacheDir, offers::next);
    }

    /** Tries a peer's offer exactly as it would try that peer's job. */
    public ShareAccess probe(ShareOffer offer, String submitterAddress) {
        requireOurVersion(offer.sample());
        List<String> reasons = new ArrayList<>(offer.problems());
        return attempt("cannot try the share", cacheDir, () -> {
            MountedJob job = node.finder().findBundles(offer.sample(), submitterAddress, reasons);
            if (job != null) return new ShareAccess(true, "mounted at " + job.mount());
            return new ShareAccess(
                    false,
                    reasons.isEmpty() ? "it has no --share directory and no export" : String.join("; ", reasons));
        });
    }

    /** Jobs are closed by whoever holds them. What they leave is removed by the next {@link #open}. */
    @Override
    public void close() {
        offers.keepOnly(0);
    }

    private static void requireOurVersion(JobTicket ticket) {
        if (ticket.version() != JobTicket.VERSION) {
            throw Failures.otherVersion("the job's ticket", ticket.version(), JobTicket.VERSION);
        }
    }

    private interface Step<T> {
        T run() throws IOException;
    }

    private static <T> T attempt(String problem, Path directory, Step<T> step) {
        try {
            return step.run();
        } catch (IOException e) {
            throw Failures.writing(problem, directory, e);
        }
    }
}
