package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.node.process.JobNamespaces;
import potluck.node.process.Supervisors;
import potluck.platform.Quietly;
import potluck.platform.lasting.LastingProcess;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.OutageTerms;
import potluck.share.Share;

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
        idleSoftware = new SoftwareMounts(scheduler, roster, supervisors);
        workspacePoint = directory.resolve("workspace");
        softwarePoint = directory.resolve("software");
    }

    NodeInfo self() {
        return roster.self();
    }

    /** The file of the one for a job's mounts. Its {@code network}, if it has one, may be from an earlier agent. */
    String userNamespace(@Nullable String network) throws IOException {
        return network == null ? supervisors.userNamespace() : JobNamespaces.userOf(network);
    }

    /** For one of the processes that hold that job's files. */
    LastingProcess.Place placeFor(JobProtocol.Order order, String name) throws IOException {
        OutageTerms outages = order.outages();
        return outages.kept()
                ? supervisors.keptPlace(order.attempt(), name, outages.patienceMillis())
                : supervisors.newPlace();
    }

    void endHolders(JobProtocol.Order order) {
        for (String name : JobMounts.HOLDERS)
            Quietly.close(() -> LastingProcess.end(placeFor(order, name).socket()));
    }

    @Override
    public void close() {
        idleSoftware.close();
    }
}
