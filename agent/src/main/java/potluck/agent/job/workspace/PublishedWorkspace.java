package potluck.agent.job.workspace;

import java.nio.file.Path;
import java.util.List;
import potluck.share.PublishedJob;
import potluck.share.content.JobTicket;
import potluck.share.results.ResultMerger;

/** A workspace that is a snapshot of the job's files, whose changes come back at the end. */
abstract class PublishedWorkspace implements Workspace {
    private final PublishedJob published;
    private final ResultMerger results;
    private final Path localDirectory;

    PublishedWorkspace(PublishedJob published, ResultMerger results, Path localDirectory) {
        this.published = published;
        this.results = results;
        this.localDirectory = localDirectory;
    }

    @Override
    public final JobTicket ticket() {
        return published.ticket();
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
}
