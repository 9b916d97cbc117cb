package potluck.coordinator.workspace;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.platform.RawPaths;
import potluck.share.PublishedJob;
import potluck.share.content.JobTicket;
import potluck.share.results.ResultMerger;
import potluck.share.store.Snapshot;

/** A workspace that this agent has published. {@code directory} is the user's. */
record PublishedWorkspace(PublishedJob published, @Override ResultMerger results, Path directory) implements Workspace {
    @Override
    public JobTicket ticket() {
        return published.ticket();
    }

    @Override
    public Map<String, Snapshot.Original> originals() {
        return published.originals();
    }

    @Override
    public Map<String, Snapshot.Original> sentAhead() {
        return published.sentAhead();
    }

    @Override
    public Path hostfile() {
        return published.hostfile();
    }

    @Override
    public List<String> warnings() {
        return published.warnings();
    }

    @Override
    public Path localDirectory() {
        Path shared = published.sharedDir();
        return shared == null ? directory : RawPaths.real(shared);
    }

    @Override
    public void close() {
        published.close();
    }
}
