package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.mesh.network.Purpose;
import potluck.node.process.NamespaceHolder;
import potluck.node.process.Sandbox;
import potluck.platform.Causes;
import potluck.platform.RawPaths;
import potluck.platform.Resources;
import potluck.platform.state.Home;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileService;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OwnPaths;
import potluck.share.ReceivedJob;
import potluck.share.fuse.FuseFileSystem;
import potluck.share.fuse.FuseServer;
import potluck.share.live.LiveFileSystem;
import potluck.share.software.SoftwareFileSystem;

/**
 * The mounts of one job on this worker. They are in namespaces that only the job enters. Closing them fails every call
 * that waits on them, so no process is left in the kernel.
 */
final class JobMounts implements Closeable {
    private final Mounter mounter;
    private final SubmitterLink submitter;
    private final OwnPaths paths;
    private final Resources resources = new Resources();
    private final AtomicBoolean failed = new AtomicBoolean();
    private @Nullable String location;
    private @Nullable Path overNfs;
    private boolean isServed;

    JobMounts(Mounter mounter, SubmitterLink submitter, OwnPaths paths) {
        this.mounter = mounter;
        this.submitter = submitter;
        this.paths = paths;
    }

    /** {@code network} is the location of the job's own network, if it has one. */
    void mount(ReceivedJob files, @Nullable String network) throws IOException {
        location = network;
        String live = paths.live();
        if (live != null) mountLive(live, files);
        else if (files.shareProblem().isPresent()) mountShared(files);
        OwnPaths.Software software = paths.software();
        if (software != null) mountSoftware(software, files);
    }

    private void mountLive(String live, ReceivedJob files) throws IOException {
        FrameStream stream = submitter.open(Purpose.LIVE_FILES, 0).frames();
        Path directory = RawPaths.of(live);
        if (mounter.share.hasOverNfs(directory, FileService.over(stream))) {
            overNfs = directory;
            return;
        }
        if (!mounter.self().sandbox())
            throw Failure.cannot(
                            "it cannot show the live directory at " + live,
                            "it runs jobs without a sandbox, and does not have that directory over NFS as the same user",
                            "start its agent with --sandbox, or run the job with --shared-dir in place of --live")
                    .exception();
        if (paths.software() == null && Sandbox.shows(directory) && !Files.isDirectory(directory))
            throw Failure.cannot(
                            "it cannot show the live directory at " + live,
                            "that would be inside its own system's directories, which are read-only",
                            "work in another directory")
                    .exception();
        serveDirectory(stream, files, SandboxView.mountPointsBeneath(live, paths));
    }

    private void mountShared(ReceivedJob files) throws IOException {
        Optional<Failure> noMount = mounter.self().mountProblem();
        if (noMount.isPresent())
            throw Failure.cannot(
                            "--shared-dir needs FUSE on a node, or a share that it can write",
                            noMount.get().cause() + "\n" + files.shareProblem().orElseThrow(),
                            "there, " + noMount.get().remedy()
                                    + "\nor mount one writable directory on all nodes, and start each agent with --share DIR")
                    .exception();
        serveDirectory(submitter.open(Purpose.LIVE_FILES, 0).frames(), files, Set.of());
    }

    private void serveDirectory(FrameStream stream, ReceivedJob files, Set<String> mountPoints) throws IOException {
        Path scratch = Files.createDirectory(files.tempDir().resolve("mapped"));
        LiveFileSystem live = new LiveFileSystem(stream, mounter.scheduler, mountPoints, scratch, this::report);
        NamespaceHolder holder = serve(files.workDir(), live);
        isServed = true;
        mounter.scheduler.run(() -> {
            try (holder) {
                live.readReplies();
            } catch (IOException e) {
                // The submitter has gone, or the job is over.
            }
        });
    }

    private void mountSoftware(OwnPaths.Software software, ReceivedJob files) throws IOException {
        SoftwareFileSystem system = new SoftwareFileSystem(
                FileService.over(submitter.open(Purpose.SOFTWARE, 0).frames()),
                resources.add(mounter.share.softwarePieces(software.key(), files.sources())),
                SandboxView.mountPointsBeneath("", paths),
                Sandbox.linksToOwnFiles(),
                cause -> report(Failure.cannot(
                        "it cannot read the job's software", cause, "mend that, and run the job again")));
        serve(Files.createDirectory(softwareDirectory(files)), system);
        resources.add(mounter.share.offerSoftware(software.key(), system));
    }

    private NamespaceHolder serve(Path directory, FuseFileSystem system) throws IOException {
        NamespaceHolder holder = resources.add(mounter.mount(directory, !system.neverChanges(), location));
        location = holder.location();
        FuseServer server = new FuseServer(holder.frames(), system, Home.uid(), Home.gid());
        mounter.scheduler.run(() -> {
            try (holder) {
                server.serve();
            } catch (IOException e) {
                if (!resources.isClosed())
                    report(Failure.tryAgain("it lost its mount of the job's files", Causes.of(e), "run the job again"));
            }
        });
        return holder;
    }

    private void report(Failure failure) {
        if (!failed.getAndSet(true)) submitter.send(new JobProtocol.Failed(failure));
    }

    private static Path softwareDirectory(ReceivedJob files) {
        return files.tempDir().resolve("software");
    }

    /** Of the namespaces that the job's processes enter, if it has any. */
    @Nullable
    String location() {
        return location;
    }

    /** Whether the submitter's agent serves the directory that the ranks work in. */
    boolean isServed() {
        return isServed;
    }

    boolean isOverNfs() {
        return overNfs != null;
    }

    Path workDir(ReceivedJob files) {
        return Objects.requireNonNullElse(overNfs, files.workDir());
    }

    Sandbox.View viewOf(ReceivedJob files, StepScratch step) {
        if (paths.equals(OwnPaths.NONE) && !isServed) return Sandbox.View.plain(step.temp());
        return new SandboxView(paths, workDir(files), isOverNfs(), softwareDirectory(files)).in(step);
    }

    @Override
    public void close() {
        resources.close();
    }
}
