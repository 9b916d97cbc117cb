package potluck.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.node.process.Sandbox;
import potluck.node.process.Supervisors;
import potluck.platform.time.Scheduler;
import potluck.share.fuse.FuseMount;
import potluck.share.software.SoftwareFileSystem;
import potluck.share.software.SoftwareSources;

/**
 * Mounts of software that no job is using. The kernel still has their names and pages, so the submitter's next job
 * starts as from a local disk if it is shown the very same. Any thread may call it.
 */
final class SoftwareMounts {
    private static final int MOST_IDLE = 4;
    private static final Duration IDLE_LIFE = Duration.ofMinutes(10);

    /** All that decides what a mount shows, and the number of the user namespace that it is in. */
    record Key(NodeId submitter, String version, Set<String> mountPaths, Object userNamespace) {
        static Key of(NodeId submitter, SandboxView view, String userNamespace) throws IOException {
            return new Key(
                    submitter,
                    Objects.requireNonNull(view.paths().software()).version(),
                    view.fixedInSoftware(),
                    Files.getAttribute(Path.of(userNamespace), "unix:ino"));
        }
    }

    record Mount(Key key, ServedMount served, SoftwareFileSystem files) {}

    private record Idle(Mount mount, Scheduler.Timer expiry) {}

    private final Scheduler scheduler;
    private final Roster roster;
    private final Supervisors supervisors;

    // The newest is first.
    private final Deque<Idle> idle = new ArrayDeque<>();

    SoftwareMounts(Scheduler scheduler, Roster roster, Supervisors supervisors) {
        this.supervisors = supervisors;
        this.scheduler = scheduler;
        this.roster = roster;
        roster.watch(new Roster.Watcher() {
            @Override
            public void present(NodeInfo node, long counter) {}

            @Override
            public void absent(NodeId node) {
                scheduler.after(Duration.ZERO, SoftwareMounts.this::endThoseOfAbsent);
            }
        });
    }

    /** For one that is not to be had by {@link #take}. */
    Mount serve(Key key, FuseMount fuse, SoftwareSources sources, Consumer<IOException> onLoss) {
        var files =
                new SoftwareFileSystem(sources, scheduler, key.mountPaths(), Sandbox.linksToOwnFiles(), fuse.notes());
        return new Mount(key, new ServedMount(fuse, files, scheduler, onLoss), files);
    }

    synchronized Optional<Mount> take(Key key) {
        Optional<Mount> found = idle.stream()
                .map(Idle::mount)
                .filter(mount -> mount.key().equals(key) && mount.served().isServed())
                .findFirst();
        found.ifPresent(this::remove);
        return found;
    }

    synchronized void putBack(Mount mount) {
        try {
            mount.served().holder().moveTo(supervisors.newPlace());
        } catch (IOException e) {
            mount.served().close();
            return;
        }
        idle.push(new Idle(mount, scheduler.after(IDLE_LIFE, () -> end(mount))));
        if (idle.size() > MOST_IDLE) end(idle.getLast().mount());
        endThoseOfAbsent();
    }

    private synchronized void endThoseOfAbsent() {
        List.copyOf(idle).stream()
                .map(Idle::mount)
                .filter(mount -> roster.find(mount.key().submitter()).isEmpty())
                .forEach(this::end);
    }

    private synchronized void end(Mount mount) {
        if (remove(mount)) mount.served().close();
    }

    private boolean remove(Mount mount) {
        idle.stream()
                .filter(each -> each.mount().equals(mount))
                .forEach(each -> each.expiry().cancel());
        return idle.removeIf(each -> each.mount().equals(mount));
    }

    synchronized void close() {
        List.copyOf(idle).forEach(each -> end(each.mount()));
    }
}
