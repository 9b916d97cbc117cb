package potluck.worker;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.mesh.network.Purpose;
import potluck.node.process.JobNamespaces;
import potluck.node.process.Sandbox;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.lasting.LastingProcess;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.JobSpec;
import potluck.share.ReceivedJob;
import potluck.share.Share;
import potluck.share.fuse.FuseMount;
import potluck.share.pieces.PieceCache;
import potluck.share.pieces.Source;
import potluck.share.serving.NativeFiles;
import potluck.share.software.SoftwareSources;

/**
 * The mounts of one job on this worker. They are in namespaces that only the job enters. Closing them fails every call
 * that waits on them, so no process is left in the kernel.
 */
final class JobMounts implements Closeable {
    private static final String SOFTWARE = "software";
    private static final String WORKSPACE = "workspace";
    private static final String SCRATCH = "scratch";
    static final List<String> HOLDERS = List.of(WORKSPACE, SCRATCH, SOFTWARE);

    private final Mounter mounter;
    private final SubmitterLink submitter;
    private final JobProtocol.Order order;
    private final OwnPaths paths;
    private final LongSupplier mpiCalls;
    // Its ways to the submitter and to other workers.
    private final Resources streams = new Resources();
    private final Resources resources = new Resources();
    private final List<Runnable> leavings = new CopyOnWriteArrayList<>();
    private final AtomicBoolean failed = new AtomicBoolean();
    private @Nullable String location;
    private @Nullable String network;
    private @Nullable NodeScratch scratch;
    // Where this node has the job's directory without the submitter's agent.
    private @Nullable Path direct;
    private volatile SoftwareMounts.@Nullable Mount software;

    /** {@code mpiCalls} rises whenever one of the job's ranks here makes an MPI call. */
    JobMounts(Mounter mounter, SubmitterLink submitter, JobProtocol.Order order, LongSupplier mpiCalls) {
        this.mpiCalls = mpiCalls;
        this.mounter = mounter;
        this.submitter = submitter;
        this.order = order;
        paths = order.ownPaths();
    }

    /** {@code network} is the location of the job's own network, if it has one. The result is to be closed when its processes are gone. */
    Closeable mount(ReceivedJob files, List<Source> sources, SlotGrants.Grant grant, @Nullable String network)
            throws IOException {
        PerAllocation.Use<NodeScratch> use = mounter.scratches.use(grant);
        scratch = use.value();
        this.network = network;
        try {
            OwnPaths.Workspace workspace = paths.workspace();
            // First, so that the submitter gets ready meanwhile.
            FrameStream stream = workspace == null
                    ? null
                    : streams.add(submitter.openWorkspace(resumes())).frames();
            if (paths.software() != null) mountSoftware(paths.software(), sources);
            if (workspace != null && stream != null) mountWorkspace(workspace, stream, files);
            return use;
        } catch (IOException | RuntimeException e) {
            use.close();
            throw e;
        }
    }

    private boolean resumes() {
        return order.outages().resumes();
    }

    private String userNamespace() throws IOException {
        return location != null ? JobNamespaces.userOf(location) : mounter.userNamespace(network);
    }

    private FuseMount newMount(String name, Path point, boolean writable) throws IOException {
        LastingProcess.Place place = mounter.placeFor(order, name);
        return new FuseMount(
                resumes()
                        ? place.attach()
                        : JobNamespaces.mount(
                                place, Files.createDirectories(point), writable, userNamespace(), location));
    }

    private FileService scratchServer() throws IOException {
        LastingProcess.Place place = mounter.placeFor(order, SCRATCH);
        NativeFiles server = resources.add(
                resumes() && place.isTaken()
                        ? NativeFiles.attach(place)
                        : NativeFiles.start(place, scratch().directory()));
        leavings.add(server::leave);
        return server;
    }

    private void mountWorkspace(OwnPaths.Workspace workspace, FrameStream stream, ReceivedJob files)
            throws IOException {
        Path directory = RawPaths.of(workspace.directory());
        boolean isLive = workspace.sharing() == JobSpec.Sharing.LIVE;
        if (isLive && mounter.share.hasOverNfs(directory, FileService.over(stream))) direct = directory;
        if (workspace.sharing() == JobSpec.Sharing.SHARED_DIRECTORY
                && files.shareProblem().isEmpty()) direct = files.workDir();
        if (direct != null && mounter.self().workspaceObstacle().isPresent()) return;
        requireMount(workspace, files);

        FuseMount mount = resources.add(newMount(WORKSPACE, mounter.workspacePoint, true));
        location = mount.holder().location();
        ServedMount served = new WorkspaceMount(
                        view(),
                        scratch(),
                        this::scratchServer,
                        order.bundles().contains(Share.AHEAD) ? files.root(Share.AHEAD) : null,
                        files.tempDir().resolve("mapped"),
                        mpiCalls)
                .serve(mounter.scheduler, mount, stream, this::report, error -> lost(mount, error));
        leavings.add(0, served::leave);
    }

    private void requireMount(OwnPaths.Workspace workspace, ReceivedJob files) {
        Path directory = RawPaths.of(workspace.directory());
        Optional<Failure> noMount = mounter.self().mountProblem();
        if (workspace.sharing() == JobSpec.Sharing.SHARED_DIRECTORY) {
            if (noMount.isPresent())
                throw Failure.cannot(
                                "--shared-dir needs FUSE on a node, or a share that it can write",
                                noMount.get().cause() + "\n"
                                        + files.shareProblem().orElseThrow(),
                                "there, " + noMount.get().remedy()
                                        + "\nor mount one writable directory on all nodes, and start each agent with --share DIR")
                        .exception();
        } else if (!mounter.self().sandbox()) {
            throw Failure.cannot(
                            "it cannot show the live directory at " + directory,
                            "it runs jobs without a sandbox, and does not have that directory over NFS as the same user",
                            "start its agent with --sandbox, or run the job with --shared-dir in place of --live")
                    .exception();
        }
        if (paths.software() == null && Sandbox.shows(directory) && !Files.isDirectory(directory))
            throw Failure.cannot(
                            "it cannot show the job's directory at " + directory,
                            "that would be inside its own system's directories, which are read-only",
                            "work in another directory, or add --copy")
                    .exception();
    }

    private void mountSoftware(OwnPaths.Software shown, List<Source> sources) throws IOException {
        PieceCache pieces = streams.add(mounter.share.softwarePieces(shown.key(), sources));
        Consumer<String> onTrouble = cause ->
                report(Failure.cannot("it cannot read the job's software", cause, "mend that, and run the job again"));
        var key = SoftwareMounts.Key.of(submitter.node(), view(), userNamespace());

        SoftwareMounts.Mount mount = !resumes() ? mounter.idleSoftware.take(key).orElse(null) : null;
        boolean isReused = mount != null;
        if (mount != null) {
            mount.files().passTo(new SoftwareSources(new SoftwareStream(), pieces, onTrouble));
        } else {
            FuseMount fuse = newMount(SOFTWARE, mounter.softwarePoint, false);
            mount = mounter.idleSoftware.serve(
                    key,
                    fuse,
                    new SoftwareSources(new SoftwareStream(), pieces, onTrouble),
                    error -> lost(fuse, error));
        }
        ServedMount served = mount.served();
        served.onLoss(error -> lost(served, error));
        software = mount;
        if (isReused && order.outages().kept()) served.holder().moveTo(mounter.placeFor(order, SOFTWARE));
        leavings.add(served::leave);
        location = served.holder().location();
        // The submitter has that key for the software itself.
        if (!submitter.node().equals(mounter.self().id()))
            streams.add(mounter.share.offerSoftware(shown.key(), mount.files()));
    }

    /** Most jobs on a mount that has been used before never need it. */
    private final class SoftwareStream implements FileService {
        private @Nullable FileService opened;

        @Override
        public FileReply call(FileCall call) throws IOException {
            return opened().call(call);
        }

        @Override
        public List<FileReply> callAll(List<FileCall> calls) throws IOException {
            return opened().callAll(calls);
        }

        private FileService opened() throws IOException {
            if (opened == null)
                opened = FileService.over(
                        streams.add(submitter.open(Purpose.SOFTWARE, 0)).frames());
            return opened;
        }
    }

    /** If the submitter has not hung up, its next agent may come for a job that is kept. */
    private void lost(Closeable mount, IOException error) {
        report(Failure.tryAgain("it lost its mount of the job's files", Causes.of(error), "run the job again"));
        if (!order.outages().kept() || error instanceof EOFException || resources.isClosed()) Quietly.close(mount);
    }

    private void report(Failure failure) {
        if (!resources.isClosed() && !failed.getAndSet(true)) submitter.send(new JobProtocol.Failed(failure));
    }

    @Nullable
    String network() {
        return network;
    }

    /** Of the mounts that the job's processes enter, if it has any. */
    @Nullable
    String location() {
        return location;
    }

    NodeScratch scratch() {
        return Objects.requireNonNull(scratch);
    }

    /** Whether the submitter's agent serves a directory that the ranks have whole. */
    boolean isServed() {
        OwnPaths.Workspace workspace = paths.workspace();
        return workspace != null && workspace.sharing() != JobSpec.Sharing.WORKSPACE && direct == null;
    }

    boolean isOnShare(ReceivedJob files) {
        return files.isMounted() || (direct != null && paths.leavesNoResults());
    }

    /** Where this node has the directory that the ranks work in. */
    Path workDir(ReceivedJob files) {
        OwnPaths.Workspace workspace = paths.workspace();
        if (direct != null) return direct;
        return workspace == null
                ? files.workDir()
                : RawPaths.resolve(mounter.workspacePoint, workspace.directory().substring(1));
    }

    SandboxView view() {
        boolean hasMount = direct == null || mounter.self().workspaceObstacle().isEmpty();
        return new SandboxView(
                hasMount ? paths : new OwnPaths(null, paths.software()),
                mounter.workspacePoint,
                mounter.softwarePoint,
                direct,
                scratch().directory());
    }

    @Override
    public void close() {
        resources.close();
        streams.close();
        if (failed.get()) release(false);
    }

    /** Leaves the mounts as they are, for the job's next session. Closing them afterwards does nothing. */
    void leave() {
        streams.close();
        software = null;
        leavings.forEach(Runnable::run);
    }

    /** The job's processes are gone. Another job may have its mount of software, if the submitter {@code isThere} to send one. */
    synchronized void release(boolean isThere) {
        SoftwareMounts.Mount used = software;
        software = null;
        if (used == null) return;
        // One that an earlier agent has made is in another user namespace than its key says.
        if (failed.get() || !isThere || resumes()) used.served().close();
        else mounter.idleSoftware.putBack(used);
    }

    SubmitterLink submitter() {
        return submitter;
    }
}
