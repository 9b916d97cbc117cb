package potluck.share;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import potluck.platform.state.StateFile;
import potluck.share.content.Manifest;
import potluck.share.results.ChangeSink;
import potluck.share.results.ResultStream;

/** A job's files on a worker. They stay until it is closed. */
public final class ReceivedJob implements Closeable {
    /** The trees of the job, on a mount or else in the cache. */
    record Bundles(boolean mounted, Map<String, Path> roots, long fetchedBytes) {}

    /** Where a job's files are, for the next agent. */
    record Whereabouts(
            Bundles bundles,
            Path directory,
            boolean shared,
            @Nullable String shareProblem) {
        /** Beside the job's note. */
        static final String NAME = "whereabouts";
    }

    interface Changes {
        void reportTo(ChangeSink sink) throws IOException;
    }

    interface Release {
        void run(boolean keepResults);
    }

    /** {@code began} is what a directory of its own held at first. */
    record Workplace(Path directory, boolean shared, Manifest began, Changes changes) {}

    private final Bundles bundles;
    private final Workplace workplace;
    private final @Nullable String shareProblem;
    private final Path tempDir;
    private final Path keptAt;
    private final Release release;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile String label = "";
    private volatile boolean scanned;
    private volatile boolean hasResults;
    private volatile boolean stored;

    ReceivedJob(
            Bundles bundles,
            Workplace workplace,
            @Nullable String shareProblem,
            Path tempDir,
            Path keptAt,
            Release release) {
        this.shareProblem = shareProblem;
        this.bundles = bundles;
        this.workplace = workplace;
        this.tempDir = tempDir;
        this.keptAt = keptAt;
        this.release = release;
    }

    /** Whether it reads them from a mount, and not from its cache. */
    public boolean isMounted() {
        return bundles.mounted();
    }

    /** That bundle's tree, which other jobs use too and which must only be read. */
    public Path root(String bundle) {
        Path root = bundles.roots().get(bundle);
        if (root == null) throw new IllegalArgumentException("the job has no bundle named " + bundle);
        return root;
    }

    /** This job's own copy of the bundle named "work", or its shared directory. */
    public Path workDir() {
        return workplace.directory();
    }

    /** Why this node cannot write the job's shared directory itself. {@link #workDir} is then empty, to mount that on. */
    public Optional<String> shareProblem() {
        return Optional.ofNullable(shareProblem);
    }

    /** Empty at first, on the local disk. Nothing in it comes back. */
    public Path tempDir() {
        return tempDir;
    }

    /** Where the job can fill this node's disk. A shared directory is not this node's to count. */
    public List<Path> scratch() {
        return workplace.shared() ? List.of(tempDir) : List.of(tempDir, workDir());
    }

    /** What was fetched from sources for this job. */
    public long fetchedBytes() {
        return bundles.fetchedBytes();
    }

    /** The ranks are about to start. From now on what they write is kept until it is stored, also if this agent ends. */
    public void label(String text) throws IOException {
        if (!label.isEmpty()) return;
        label = text;
        StateFile.writeLazily(
                tempDir.resolveSibling(Whereabouts.NAME),
                new Whereabouts(bundles, workplace.directory(), workplace.shared(), shareProblem));
        new JobNote(String.valueOf(keptAt.getFileName()), text, workplace.began())
                .write(tempDir.resolveSibling(JobNote.NAME));
    }

    public String label() {
        return label;
    }

    /** Writes what the ranks, which must have ended, created or changed. It flushes {@code out} and leaves it open. */
    public void sendResults(OutputStream out) throws IOException {
        ResultStream stream = new ResultStream(out);
        try {
            workplace.changes().reportTo(stream);
            scanned = true;
        } finally {
            hasResults = !stream.isEmpty();
        }
        stream.end();
    }

    /** The submitter has all that {@link #sendResults} wrote. Without this, closing moves the results to {@link #keptAt}. */
    public void resultsAreStored() {
        stored = true;
    }

    public Path keptAt() {
        return keptAt;
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) release.run(!stored && hasResults());
    }

    private boolean hasResults() {
        try {
            if (!scanned && !label.isEmpty()) sendResults(OutputStream.nullOutputStream());
            return hasResults;
        } catch (IOException e) {
            return true;
        }
    }
}
