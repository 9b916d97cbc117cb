package potluck.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.core.workspace.Places;
import potluck.node.process.Enclosure;
import potluck.node.process.JobGpus;
import potluck.node.process.JobIdentity;
import potluck.node.process.JobNamespaces;
import potluck.node.process.Sandbox;
import potluck.node.process.Supervisors;
import potluck.platform.Causes;
import potluck.platform.Quietly;
import potluck.platform.Resources;
import potluck.platform.state.Home;
import potluck.protocol.FrameStream;
import potluck.protocol.files.FileService;
import potluck.protocol.job.OwnPaths;
import potluck.protocol.process.ProcessSpec;
import potluck.share.content.Disk;
import potluck.share.fuse.FuseMount;
import potluck.share.pieces.PieceCache;
import potluck.share.serving.NativeFiles;
import potluck.share.software.SoftwareSources;

/** Makes sandboxes for this node's own compilers, helpers and shells, as a worker would for a job. */
public final class Enclosures implements Enclosure.Maker {
    private static final String TEMP = "tmp";

    private final Mounter mounter;
    private final Supervisors supervisors;
    private final Staging staging;
    private final @Nullable Sandbox sandbox;

    /** {@code sandbox} is null with {@code --no-sandbox}. */
    public Enclosures(Mounter mounter, Supervisors supervisors, Staging staging, @Nullable Sandbox sandbox) {
        this.mounter = mounter;
        this.supervisors = supervisors;
        this.staging = staging;
        this.sandbox = sandbox;
    }

    @Override
    public Enclosure open(
            OwnPaths paths, String user, FrameStream workspace, FileService software, Consumer<Failure> onFailure)
            throws IOException {
        if (sandbox == null) throw new IOException("this agent runs with --no-sandbox");
        Resources resources = new Resources();
        try {
            return new Opened(paths, user, workspace, software, onFailure, resources);
        } catch (IOException | RuntimeException e) {
            resources.close();
            throw e;
        }
    }

    private final class Opened implements Enclosure {
        private final Resources resources;
        private final Consumer<Failure> onFailure;
        private final AtomicBoolean failed = new AtomicBoolean();
        private final AtomicBoolean closed = new AtomicBoolean();
        private final Path directory;
        private final NodeScratch scratch;
        private final SandboxView view;
        private final JobIdentity identity;
        private final String location;

        Opened(
                OwnPaths paths,
                String user,
                FrameStream workspace,
                FileService software,
                Consumer<Failure> onFailure,
                Resources resources)
                throws IOException {
            this.resources = resources;
            this.onFailure = onFailure;
            Path own = supervisors.newDirectory();
            directory = own;
            resources.add(() -> Quietly.deleteTree(own));
            NodeScratch made = mounter.scratches.apart();
            scratch = made;
            resources.add(() -> Disk.deleteQuietly(made.directory()));
            view = new SandboxView(paths, mounter.workspacePoint, mounter.softwarePoint, null, scratch.directory());
            identity = new JobIdentity(
                    mounter.self().machine().hostname(),
                    user,
                    Home.uid(),
                    Objects.requireNonNull(paths.workspace()).home());
            String beneath = mountSoftware(view, software, resources, this::report, failed);
            FuseMount mount = resources.add(new FuseMount(JobNamespaces.mount(
                    supervisors.newPlace(),
                    Files.createDirectories(mounter.workspacePoint),
                    true,
                    JobNamespaces.userOf(beneath),
                    beneath)));
            location = mount.holder().location();
            new WorkspaceMount(
                            view,
                            scratch,
                            () -> resources.add(NativeFiles.start(supervisors.newPlace(), made.directory())),
                            null,
                            own.resolveSibling(own.getFileName() + ".mapped"),
                            () -> 0)
                    .serve(mounter.scheduler, mount, workspace, this::report, error -> {
                        report(lost(error));
                        mount.close();
                    });
            resources.add(() -> Quietly.deleteTree(own.resolveSibling(own.getFileName() + ".mapped")));
        }

        private void report(Failure failure) {
            if (!closed.get() && !failed.getAndSet(true)) onFailure.accept(failure);
        }

        @Override
        public Path directory() {
            return directory;
        }

        @Override
        public ProcessSpec wrap(ProcessSpec inner, boolean keepsTerminal) throws IOException {
            ProcessSpec inside = inner.toBuilder()
                    .variables(Map.of(
                            "HOME",
                            identity.home(),
                            "TMPDIR",
                            view.servesTemp() ? Sandbox.ROOT + "/" + TEMP : Places.TEMP))
                    .mounts(location)
                    .build();
            StepScratch places = resources.add(StepScratch.in(Objects.requireNonNull(directory.getParent())));
            return Objects.requireNonNull(sandbox)
                    .wrap(
                            inside,
                            List.of(new Sandbox.Mount(TEMP, scratch.temp(), true)),
                            view.in(places),
                            identity,
                            directory,
                            JobGpus.NONE,
                            keepsTerminal);
        }

        @Override
        public void close() {
            closed.set(true);
            resources.close();
        }
    }

    private static Failure lost(IOException error) {
        return Failure.tryAgain("the sandbox has lost a mount", Causes.of(error), "try again");
    }

    /** Gives its location. Unless it has {@code failed}, a job may have it once {@code resources} are closed. */
    private String mountSoftware(
            SandboxView view,
            FileService software,
            Resources resources,
            Consumer<Failure> onFailure,
            AtomicBoolean failed)
            throws IOException {
        NodeId self = mounter.self().id();
        PieceCache pieces = resources.add(mounter.share.softwarePieces(
                Objects.requireNonNull(view.paths().software()).key(), staging.sources(List.of(self))));
        var sources = new SoftwareSources(
                software,
                pieces,
                cause -> onFailure.accept(
                        Failure.cannot("cannot read the software", cause, "mend that, and try again")));
        var key = SoftwareMounts.Key.of(self, view, supervisors.userNamespace());
        SoftwareMounts.Mount idle = mounter.idleSoftware.take(key).orElse(null);
        SoftwareMounts.Mount mount = idle != null
                ? idle
                : mounter.idleSoftware.serve(
                        key,
                        new FuseMount(JobNamespaces.mount(
                                supervisors.newPlace(),
                                Files.createDirectories(mounter.softwarePoint),
                                false,
                                supervisors.userNamespace(),
                                null)),
                        sources,
                        error -> {});
        mount.files().passTo(sources);
        mount.served().onLoss(error -> {
            onFailure.accept(lost(error));
            mount.served().close();
        });
        resources.add(() -> {
            if (failed.get()) mount.served().close();
            else mounter.idleSoftware.putBack(mount);
        });
        return mount.served().holder().location();
    }
}
