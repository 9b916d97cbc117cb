package potluck.coordinator.workspace;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.share.content.JobTicket;
import potluck.share.results.ResultMerger;
import potluck.share.store.Snapshot;

/** The copies that an earlier agent gave a job's workers. All that is left to do with them is to bring their results back. */
record EarlierWorkspace(
        @Override JobTicket ticket,
        @Override Path hostfile,
        @Override Path localDirectory,
        @Override Map<String, Snapshot.Original> originals,
        @Override ResultMerger results)
        implements Workspace {
    @Override
    public List<String> warnings() {
        return List.of();
    }

    @Override
    public Map<String, Snapshot.Original> sentAhead() {
        return Map.of();
    }

    @Override
    public void close() {}
}
