package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.node.process.JobNamespaces;
import potluck.node.process.NamespaceHolder;
import potluck.node.process.Supervisors;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;
import potluck.share.Share;
import potluck.share.fuse.FuseFileSystem;
import potluck.share.fuse.FuseServer;

/** Mounts the submitter's files and software for the jobs that run here. */
public final class Mounter implements Closeable {
    final Scheduler scheduler;
    final Share share;
    final Scratches scratches;
    final SoftwareMounts idleSoftware;
    // Every job has namespaces of its own, so all use the same mount points.
    final Path workspacePoint;
    final Path softwarePoint;

    private final Supervisors supervisors;
    private final Roster roster;

    /** {@code directory} is its own, in this node's cache. */
    public Mounter(Scheduler scheduler, Supervisors supervisors, Roster roster, Share share, Path directory) {
        this.scheduler = scheduler;
        this.supervisors = supervisors;
        this.roster = roster;
        this.share = share;
        scratches = new Scratches(scheduler, directory.resolve("scratch"));
        idleSoftware = new SoftwareMounts(scheduler, roster);
        workspacePoint = directory.resolve("workspace");
        softwarePoint = directory.resolve("software");
    }

    NodeInfo self() {
        return roster.self();
    }

    Path program() throws IOException {
        return supervisors.program();
    }

    /** {@code onLoss} hears when the mount has gone, which is also when the result is closed. */
    NamespaceHolder mount(Path point, FuseFileSystem files, @Nullable String location, Consumer<IOException> onLoss)
            throws IOException {
        NamespaceHolder holder =
                JobNamespaces.mount(program(), Files.createDirectories(point), !files.neverChanges(), location);
        FuseServer server = new FuseServer(holder.frames(), files, Home.uid(), Home.gid());
        scheduler.run(() -> {
            try (holder) {
                server.serve();
            } catch (IOException e) {
                onLoss.accept(e);
            }
        });
        return holder;
    }

    @Override
    public void close() {
        idleSoftware.close();
    }
}
