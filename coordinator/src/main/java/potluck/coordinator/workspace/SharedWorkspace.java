package potluck.coordinator.workspace;

import java.nio.file.Path;
import java.util.Optional;
import potluck.share.PublishedJob;
import potluck.share.results.ResultMerger;
import potluck.share.serving.HiddenPaths;
import potluck.share.serving.LiveDirectory;

/** All ranks work in one new directory, whose changes come back at the end. It is on the share, if there is one. */
final class SharedWorkspace extends PublishedWorkspace {
    SharedWorkspace(PublishedJob published, ResultMerger results, Path directory) {
        super(published, results, directory, Optional.of(new LiveDirectory(directory, HiddenPaths.none(), path -> {})));
    }

    /** Ranks of different users must be able to write each other's files. */
    @Override
    public int umask(int own) {
        return 0;
    }
}
