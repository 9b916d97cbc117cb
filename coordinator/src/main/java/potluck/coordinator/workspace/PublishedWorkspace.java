package potluck.coordinator.workspace;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.share.PublishedJob;
import potluck.share.content.JobTicket;
import potluck.share.results.ResultMerger;
import potluck.share.serving.LiveDirectory;
import potluck.share.store.Snapshot;

/** A workspace that begins with a snapshot of the job's files. */
abstract class PublishedWorkspace implements Workspace {
    private final PublishedJob published;
    private final ResultMerger results;
    private final Path localDirectory;
    private final Optional<LiveDirectory> served;

    PublishedWorkspace(
            PublishedJob published, ResultMerger results, Path localDirectory, Optional<LiveDirectory> served) {
        this.served = served;
        this.published = published;
        this.results = results;
        this.localDirectory = localDirectory;
    }

    @Override
    public final JobTicket ticket() {
        return published.ticket();
    }

    @Override
    public final Map<String, Snapshot.Original> originals() {
        return published.originals();
    }

    @Override
    public final Path hostfile() {
        return published.hostfile();
    }

    @Override
    public final List<String> warnings() {
        return published.warnings();
    }

    @Override
    public final Path localDirectory() {
        return localDirectory;
    }

    @Override
    public final ResultMerger results() {
        return results;
    }

    @Override
    public final void close() {
        published.close();
    }

    @Override
    public final Optional<LiveDirectory> served() {
        return served;
    }
}
