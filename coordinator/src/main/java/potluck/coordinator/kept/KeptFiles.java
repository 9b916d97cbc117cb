package potluck.coordinator.kept;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.protocol.job.JobProtocol;
import potluck.share.content.JobTicket;
import potluck.share.store.Snapshot;

/**
 * The copies that some workers were given, whose results have yet to come back.
 *
 * @param orders those of the workers, in the order of their hosts
 * @param originals the user's files that travelled, as they were
 */
public record KeptFiles(
        List<JobProtocol.Order> orders, JobTicket ticket, Path hostfile, Map<String, Snapshot.Original> originals) {}
