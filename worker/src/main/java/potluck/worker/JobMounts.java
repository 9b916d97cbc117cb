package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.workspace.Places;
import potluck.mesh.network.Purpose;
import potluck.node.process.NamespaceHolder;
import potluck.node.process.Sandbox;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.spec.JobSpec;
import potluck.share.ReceivedJob;
import potluck.share.Share;
import potluck.share.live.LiveFileSystem;
import potluck.share.live.ScratchFiles;
import potluck.share.pieces.PieceCache;
import potluck.share.serving.NativeFiles;
import potluck.share.software.SoftwareFileSystem;

/**
 * The mounts of one job on this worker. They are in namespaces that only the job enters. Closing them fails every call
 * that waits on them, so no process is left in the kernel.
 */
final class JobMounts implements Closeable {
    private final Mounter mounter;
    private final SubmitterLink submitter;
    private final JobProtocol.Order order;
    private final OwnPaths paths;
    private final Resources resources = new Resources();
    private final AtomicBoolean failed = new AtomicBoolean();
    private @Nullable String location;
    private @Nullable NodeScratch scratch;
    // Where this node has the job's directory without the submitter's agent.
    private @Nullable Path direct;
    private volatile SoftwareMounts.@Nullable Mount software;

    JobMounts(Mounter mounter, SubmitterLink submitter, JobProtocol.Order order) {
        this.mounter = mounter;
        this.submitter = submitter;
        this.order = order;
        paths = order.ownPaths();
    }

    /** {@code network} is the location of the job's own network, if it has one. The result is to be closed when its processes are gone. */
    Closeable mount(ReceivedJob files, SlotGrants.Grant grant, @Nullable String network) throws IOException {
        Scratches.Use use = mounter.scratches.use(order.slotsOf(), grant);
        scratch = use.scratch();
        location = network;
        try {
            OwnPaths.Workspace workspace = paths.workspace();
            // First, so that the submitter gets ready meanwhile.
            FrameStream stream = workspace == null ? null : open(Purpose.WORKSPACE);
            if (paths.software() != null) mountSoftware(paths.software(), files);
            if (workspace != null && stream != null) mountWorkspace(workspace, stream, files);
            return use;
        } catch (IOException | RuntimeException e) {
            use.close();
            throw e;
        }
    }

    private FrameStream open(Purpose purpose) throws IOException {
        return resources.add(submitter.open(purpose, 0)).frames();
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

        SandboxView view = view();
        Set<String> fixed = view.fixedInWorkspace();
        NodeScratch own = scratch();
        Map<String, String> places = new TreeMap<>();
        NodeScratch.places(workspace.home()).forEach((place, name) -> places.put(place.substring(1), name));
        ScratchFiles ownFiles = new ScratchFiles(
                own.directory(),
                places,
                own.made(),
                path -> fixed.stream().anyMatch(each -> Places.isAtOrBeneath(each, path))
                        || workspace.directory().equals(Places.parent("/" + path)),
                () -> resources.add(new NativeFiles(mounter.program(), own.directory())));
        LiveFileSystem live = new LiveFileSystem(
                stream,
                mounter.scheduler,
                new LiveFileSystem.Shape(
                        workspace.directory().substring(1),
                        fixed,
                        order.bundles().contains(Share.AHEAD) ? files.root(Share.AHEAD) : null),
                ownFiles,
                Files.createDirectory(files.tempDir().resolve("mapped")),
                this::report);
        NamespaceHolder holder = resources.add(mounter.mount(mounter.workspacePoint, live, location, this::lostMount));
        location = holder.location();
        mounter.scheduler.run(() -> {
            try (holder) {
                live.readReplies();
            } catch (IOException e) {
                // The submitter has gone, or the job is over.
            }
        });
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

    private void mountSoftware(OwnPaths.Software shown, ReceivedJob files) throws IOException {
        PieceCache pieces = resources.add(mounter.share.softwarePieces(shown.key(), files.sources()));
        Consumer<String> onTrouble = cause ->
                report(Failure.cannot("it cannot read the job's software", cause, "mend that, and run the job again"));
        var key = new SoftwareMounts.Key(submitter.node(), shown.version(), view().fixedInSoftware());
        // A mount is in the namespaces of the network that it was made for.
        boolean mayBeShared = location == null;
        SoftwareMounts.Mount mount =
                mayBeShared ? mounter.idleSoftware.take(key).orElse(null) : null;
        if (mount != null) {
            mount.files().passTo(new SoftwareStream(), pieces, onTrouble);
        } else {
            var system = new SoftwareFileSystem(
                    new SoftwareStream(), pieces, key.mountPaths(), Sandbox.linksToOwnFiles(), onTrouble);
            NamespaceHolder holder = mounter.mount(
                    mounter.softwarePoint,
                    system,
                    location,
                    error -> system.trouble("its mount has gone (" + Causes.of(error) + ")"));
            mount = new SoftwareMounts.Mount(key, holder, system);
        }
        SoftwareMounts.Mount used = mount;
        location = used.holder().location();
        resources.add(mounter.share.offerSoftware(shown.key(), used.files()));
        if (mayBeShared) software = used;
        else resources.add(used.holder());
    }

    /** Most jobs on a mount that has been used before never need it. */
    private final class SoftwareStream implements FileService {
        private @Nullable FileService opened;

        @Override
        public FileReply call(FileCall call) throws IOException {
            if (opened == null) opened = FileService.over(open(Purpose.SOFTWARE));
            return opened.call(call);
        }
    }

    private void lostMount(IOException error) {
        report(Failure.tryAgain("it lost its mount of the job's files", Causes.of(error), "run the job again"));
    }

    private void report(Failure failure) {
        if (!resources.isClosed() && !failed.getAndSet(true)) submitter.send(new JobProtocol.Failed(failure));
    }

    /** Of the namespaces that the job's processes enter, if it has any. */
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
    }

    /** The job's processes are gone. Another job may have its mount of software, if the submitter {@code isThere} to send one. */
    void release(boolean isThere) {
        SoftwareMounts.Mount used = software;
        software = null;
        if (used == null) return;
        if (failed.get() || !isThere) used.holder().close();
        else mounter.idleSoftware.putBack(used);
    }
}
