package potluck.coordinator.workspace;

import java.nio.file.Path;
import java.util.Optional;
import potluck.share.PublishedJob;
import potluck.share.results.ResultMerger;
import potluck.share.serving.LiveDirectory;

/** All ranks work in the user's directory itself, so nothing is left to bring back. */
final class LiveWorkspace extends PublishedWorkspace {
    LiveWorkspace(PublishedJob published, ResultMerger results, Path directory, LiveDirectory served) {
        super(published, results, directory, Optional.of(served));
    }

    @Override
    public int umask(int own) {
        return own;
    }
}
