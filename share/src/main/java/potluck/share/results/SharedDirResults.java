package potluck.share.results;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import potluck.share.ResultMerger;
import potluck.share.content.Failures;
import potluck.share.content.Manifest;
import potluck.share.mount.Area;

/** The results of a job whose ranks all worked in one directory on the share. */
public final class SharedDirResults implements ResultMerger {

    /** Stands for a node's name, since nobody can tell which node wrote a file there. */
    private static final String WRITER = "shared";

    private final Collector collector;
    private final Area.Posting posting;
    private final Manifest start;
    private boolean finished;
    private volatile boolean emptied;

    public SharedDirResults(Collector collector, Area.Posting posting, Manifest start) {
        this.collector = collector;
        this.posting = posting;
        this.start = start;
    }

    @Override
    public void accept(String nodeName, InputStream in) {
        collector.accept(nodeName, in);
    }

    @Override
    public synchronized List<String> finish() {
        if (!finished) {
            finished = true;
            boolean interrupted = Thread.interrupted();
            collect();
            if (interrupted) Thread.currentThread().interrupt();
        }
        return collector.finish();
    }

    /** Whether the shared directory holds nothing that did not come back. */
    public boolean isEmptied() {
        return emptied;
    }

    private void collect() {
        Path directory = posting.sharedDir();
        try {
            emptied = posting.insist(pulse -> {
                Baseline.ofShared(directory, start).reportChanges(collector.sinkFor(WRITER, pulse), pulse);
                return collector.isComplete();
            });
        } catch (IOException e) {
            collector.note("not all of the shared directory came back: " + Failures.describe(e));
        }
        if (!emptied) collector.note("the job's shared directory is kept at " + directory);
    }
}
