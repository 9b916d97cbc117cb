package potluck.worker;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.node.process.JobNamespaces;
import potluck.node.process.NamespaceHolder;
import potluck.node.process.Supervisors;
import potluck.platform.time.Scheduler;
import potluck.share.Share;

/** Mounts the submitter's directory and software for the jobs that run here. */
public final class Mounter {
    final Scheduler scheduler;
    final Share share;
    private final Supervisors supervisors;
    private final Roster roster;

    public Mounter(Scheduler scheduler, Supervisors supervisors, Roster roster, Share share) {
        this.scheduler = scheduler;
        this.supervisors = supervisors;
        this.roster = roster;
        this.share = share;
    }

    NodeInfo self() {
        return roster.self();
    }

    NamespaceHolder mount(Path directory, boolean writable, @Nullable String location) throws IOException {
        return JobNamespaces.mount(supervisors.program(), directory, writable, location);
    }
}
