package potluck.coordinator.workspace;

import java.nio.file.Path;
import java.util.Optional;
import potluck.share.PublishedJob;
import potluck.share.results.ResultMerger;

/** Each worker has a copy of its own. The submitter's ranks work in the user's directory itself. */
final class CopiedWorkspace extends PublishedWorkspace {
    CopiedWorkspace(PublishedJob published, ResultMerger results, Path directory) {
        super(published, results, directory, Optional.empty());
    }

    @Override
    public int umask(int own) {
        return own;
    }
}
