package potluck.coordinator.workspace;

import java.io.Closeable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import potluck.share.content.JobTicket;
import potluck.share.results.ResultMerger;
import potluck.share.store.Snapshot;

/** What the ranks of one attempt see as their directory, from when the workers can get it until it is closed. */
public interface Workspace extends Closeable {
    /** What a worker needs to find the files. */
    JobTicket ticket();

    Path hostfile();

    /** What the user should know of how it was made. */
    List<String> warnings();

    /** Where the ranks on the submitter's machine work. */
    Path localDirectory();

    /** The files of which workers that mount the user's own have copies too, as they were. */
    Map<String, Snapshot.Original> sentAhead();

    /** The user's files that travelled, as they were. */
    Map<String, Snapshot.Original> originals();

    /** Takes in what the workers wrote, and then puts it in the user's directory. */
    ResultMerger results();

    @Override
    void close();
}
