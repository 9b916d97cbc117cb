package potluck.coordinator.kept;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.spec.Image;
import potluck.share.content.JobTicket;
import potluck.share.serving.SoftwareTrees;
import potluck.share.store.Snapshot;

/**
 * What some workers were given of a job's files and software.
 *
 * @param orders those of the workers, in the order of their hosts
 * @param originals the user's files that travelled, as they were
 * @param workers those that were given it, which may be more than one step runs on
 * @param software null if none of them mounts this machine's
 * @param sharedStart as {@link potluck.share.PublishedJob#sharedStart} gives it
 * @param images their software, for each kind of processor; or none
 */
public record KeptFiles(
        List<JobProtocol.Order> orders,
        JobTicket ticket,
        Path hostfile,
        Map<String, Snapshot.Original> originals,
        Set<NodeId> workers,
        @Nullable SoftwareTrees software,
        @Nullable String sharedStart,
        List<Image> images) {}
