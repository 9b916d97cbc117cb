package potluck.share.results;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.platform.state.JobDirectories;
import potluck.platform.time.Clock;
import potluck.share.content.Disk;
import potluck.share.content.Failures;

/** On a worker, the working directories of jobs whose submitters did not store all of the results. */
public final class KeptResults {
    private static final Logger LOG = LoggerFactory.getLogger(KeptResults.class);

    /** The disk is a volunteer's, so not for ever. */
    static final Duration LIFETIME = JobDirectories.ONLY_COPY_LIFETIME;

    private final Path root;
    private final Clock clock;

    /** {@code root} is made when needed, and must be on the file system of the working directories. */
    public KeptResults(Path root, Clock clock) {
        this.root = root;
        this.clock = clock;
    }

    public Path placeOf(String ticketId) {
        return root.resolve(ticketId);
    }

    public void keep(Path workDir, String ticketId) {
        try {
            Files.createDirectories(root);
            Path kept = Files.move(workDir, placeOf(ticketId), StandardCopyOption.ATOMIC_MOVE);
            Files.setLastModifiedTime(kept, FileTime.fromMillis(clock.wallMillis()));
            LOG.info("keeping {} for {} days, since its submitter did not store it all", kept, LIFETIME.toDays());
        } catch (IOException e) {
            LOG.warn("cannot keep the results in {}: {}", workDir, Failures.describe(e));
        }
    }

    public void deleteExpired() {
        if (!Files.isDirectory(root)) return;
        long oldest = clock.wallMillis() - LIFETIME.toMillis();
        try {
            for (Path kept : Disk.list(root)) {
                if (Files.getLastModifiedTime(kept).toMillis() < oldest) Disk.deleteQuietly(kept);
            }
        } catch (IOException e) {
            LOG.debug("cannot look through {}", root, e);
        }
    }
}
