package potluck.share.results;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import potluck.core.Failure;
import potluck.platform.state.JobDirectories;
import potluck.share.content.Failures;
import potluck.share.content.Manifest;
import potluck.share.content.Pulse;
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
    public boolean accept(String nodeName, String keptAt, InputStream in) {
        return collector.accept(nodeName, keptAt, in);
    }

    @Override
    public List<String> finish() {
        collectOnce();
        return collector.finish();
    }

    @Override
    public List<String> setAside() {
        collectOnce();
        return collector.setAside();
    }

    @Override
    public Optional<Failure> shortfall() {
        return collector.shortfall();
    }

    private synchronized void collectOnce() {
        if (finished) return;
        finished = true;
        boolean interrupted = Thread.interrupted();
        collect();
        if (interrupted) Thread.currentThread().interrupt();
    }

    /** Whether the shared directory holds nothing that did not come back. */
    public boolean isEmptied() {
        return emptied;
    }

    private void collect() {
        Path directory = posting.sharedDir();
        String remedy = "copy the files from " + directory + ", which is kept for "
                + JobDirectories.ONLY_COPY_LIFETIME.toDays() + " days";
        try {
            emptied = posting.insist(pulse -> {
                Collector.Intake intake = collector.intake(WRITER, remedy, pulse);
                Baseline.ofShared(directory, start).reportChanges(intake, pulse);
                return intake.tookEverything();
            });
        } catch (IOException e) {
            collector.intake(WRITER, remedy, Pulse.NONE).leftBehind("the rest", Failures.describe(e));
        }
        if (emptied) return;
        collector.keepRecord();
        collector.note("the job's shared directory is kept at " + directory);
    }
}
