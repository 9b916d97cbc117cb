package potluck.coordinator.workspace;

import java.io.Closeable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.platform.RawPaths;
import potluck.share.PublishedJob;
import potluck.share.content.JobTicket;
import potluck.share.results.ResultMerger;
import potluck.share.store.Snapshot;

/**
 * What the ranks of one attempt see as their directory, from when the workers can get it until it is closed.
 *
 * @param results takes in what the workers wrote, and then puts it in {@code directory}, which is the user's
 */
public record Workspace(PublishedJob published, ResultMerger results, Path directory) implements Closeable {
    /** What a worker needs to find the files. */
    public JobTicket ticket() {
        return published.ticket();
    }

    public Path hostfile() {
        return published.hostfile();
    }

    /** What the user should know of how it was made. */
    public List<String> warnings() {
        return published.warnings();
    }

    /** Where the ranks on the submitter's machine work. */
    public Path localDirectory() {
        Path shared = published.sharedDir();
        return shared == null ? directory : RawPaths.real(shared);
    }

    /** The files of which workers that mount the user's own have copies too, as they were. */
    public Map<String, Snapshot.Original> sentAhead() {
        return published.sentAhead();
    }

    @Override
    public void close() {
        published.close();
    }
}
