package potluck.agent.job.workspace;

import java.nio.file.Path;
import potluck.share.PublishedJob;
import potluck.share.results.ResultMerger;

/** All ranks work in one directory on a share that every node mounts. */
final class SharedWorkspace extends PublishedWorkspace {
    SharedWorkspace(PublishedJob published, ResultMerger results, Path directory) {
        super(published, results, directory);
    }

    /** Ranks of different users must be able to write each other's files. */
    @Override
    public int umask(int own) {
        return 0;
    }
}
