package potluck.share;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.share.content.JobTicket;
import potluck.share.content.Manifest;
import potluck.share.content.Moment;
import potluck.share.content.ResultPlaces;
import potluck.share.mount.Area;
import potluck.share.mount.JobDirectory;
import potluck.share.results.Collector;
import potluck.share.results.ResultMerger;
import potluck.share.results.SharedDirResults;
import potluck.share.store.Snapshot;
import potluck.share.store.Store;

/** One attempt of a job, on the submitter's side, from when workers can get its files until it is closed. */
public final class PublishedJob implements Closeable {
    /** Where the job was written. {@code directory} is the one whose hostfile is used. */
    record Placement(Path directory, List<Area.Posting> postings, List<String> warnings) {}

    /** {@code work} is what the ranks' directory began with. */
    record Contents(Map<String, Snapshot.Original> originals, Map<String, Snapshot.Original> sentAhead, Manifest work) {
        static Contents of(Map<String, Snapshot> bundles) {
            Snapshot work = bundles.get(Share.WORK);
            Snapshot ahead = bundles.get(Share.AHEAD);
            return new Contents(
                    work == null ? Map.of() : work.originals(),
                    ahead == null ? Map.of() : ahead.originals(),
                    work == null ? Manifest.EMPTY : work.manifest());
        }
    }

    private final JobId job;
    private final int attempt;
    private final JobTicket ticket;
    private final Placement placement;
    private final Contents contents;

    private final Store.Pins pins;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile @Nullable SharedDirResults sharedResults;

    PublishedJob(JobId job, int attempt, JobTicket ticket, Placement placement, Contents contents, Store.Pins pins) {
        this.job = job;
        this.attempt = attempt;
        this.ticket = ticket;
        this.placement = placement;
        this.contents = contents;
        this.pins = pins;
    }

    public JobTicket ticket() {
        return ticket;
    }

    /** It stays readable until {@link Share#forget}. */
    public Path hostfile() {
        return placement.directory().resolve(JobDirectory.HOSTFILE);
    }

    /** Where all ranks work, the submitter's too, if the job asked for one directory. */
    public @Nullable Path sharedDir() {
        return ticket.sharedDir() ? placement.postings().get(0).sharedDir() : null;
    }

    /** The user's files that the ranks start with, as they were. */
    public Map<String, Snapshot.Original> originals() {
        return contents.originals();
    }

    /** What its shared directory began with, as text for {@link Share#reopen}. Empty if it has none. */
    public String sharedStart() {
        try {
            return ticket.sharedDir()
                    ? Base64.getEncoder().encodeToString(contents.work().encode())
                    : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The files of the workspace of which workers have copies, as they were. */
    public Map<String, Snapshot.Original> sentAhead() {
        return contents.sentAhead();
    }

    /** Why the job is not on a share that this node has. It runs all the same, by staging. */
    public List<String> warnings() {
        return placement.warnings();
    }

    /**
     * Brings results to {@code cwd}. The older files that they replace go to {@code replacedDir}, made when needed. A file
     * that has changed since the job was {@code submitted} is never replaced.
     */
    public ResultMerger results(Path cwd, Path replacedDir, Moment submitted) {
        ResultPlaces places =
                new ResultPlaces(job, attempt, cwd.toAbsolutePath().normalize(), replacedDir);
        Collector collector = new Collector(places, originals(), submitted);
        if (!ticket.sharedDir()) return collector;
        SharedDirResults results =
                new SharedDirResults(collector, placement.postings().get(0), contents.work());
        sharedResults = results;
        return results;
    }

    /** Lets the job's files go. A shared directory stays if its results were asked for and did not all come back. */
    @Override
    public void close() {
        if (closed.getAndSet(true)) return;
        SharedDirResults results = sharedResults;
        boolean interrupted = Thread.interrupted();
        placement.postings().forEach(posting -> posting.withdraw(results != null && !results.isEmptied()));
        pins.close();
        if (interrupted) Thread.currentThread().interrupt();
    }
}
