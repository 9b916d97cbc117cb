package potluck.agent.job.workspace;

import java.nio.file.Path;
import java.util.Map;
import potluck.share.PublishedJob;
import potluck.share.ResultMerger;

/** All ranks work in one directory on a share that every node mounts. */
final class SharedWorkspace extends PublishedWorkspace {
    private final Path directory;

    SharedWorkspace(PublishedJob published, ResultMerger results, Path directory) {
        super(published, results);
        this.directory = directory;
    }

    @Override
    public Path localDirectory() {
        return directory;
    }

    /** Ranks of different users must be able to write each other's files. */
    @Override
    public int umask(int own) {
        return 0;
    }

    /** Open MPI's lock file for shared file pointers can be written only by rank 0's user, and the rest would hang. */
    @Override
    public Map<String, String> rankSettings() {
        return Map.of("OMPI_MCA_sharedfp", "^lockedfile");
    }
}
