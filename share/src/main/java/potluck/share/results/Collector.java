package potluck.share.results;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.JobId;
import potluck.platform.FullDisk;
import potluck.share.ResultMerger;
import potluck.share.content.Content;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.Moment;
import potluck.share.content.Pulse;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;
import potluck.share.store.Snapshot;

/** Holds every node's results until all are in, since only then is it known which files two nodes wrote. */
public final class Collector implements ResultMerger {
    private static final Logger LOG = LoggerFactory.getLogger(Collector.class);
    private static final int MAX_NODE_NAME_CHARS = 64;

    private final Path holding;
    private final Notices notices = new Notices();
    private final Delivery delivery;
    private final SortedMap<String, List<ResultEntry>> arrivals = new TreeMap<>();
    private int count;
    private boolean finished;
    private volatile boolean complete = true;

    public Collector(
            JobId job, Path cwd, Path replacedDir, Map<String, Snapshot.Original> originals, Moment submittedAt) {
        Path home = cwd.toAbsolutePath().normalize();
        // In the job's record rather than the cache, so that what could not be delivered outlives a restart.
        holding = replacedDir.resolve(".incoming-" + SafeNames.unique());
        delivery = new Delivery(
                home, replacedDir, "potluck-" + job, new LocalChanges(home, originals, submittedAt), notices);
    }

    @Override
    public void accept(String nodeName, InputStream in) {
        String problem = "not all of the files that " + nodeName + " wrote came back";
        try {
            ResultStream.read(in, sinkFor(nodeName, Pulse.NONE));
        } catch (IOException e) {
            throw noted(
                    FullDisk.caused(e)
                            ? Failures.writing(problem, holding, e)
                            : Failure.tryAgain(problem, Failures.describe(e), "run the job again")
                                    .exception());
        } catch (FailureException e) {
            throw noted(e);
        }
    }

    /** Takes one node's changes. */
    public ChangeSink sinkFor(String nodeName, Pulse pulse) {
        String node = directoryName(nodeName);
        return new ChangeSink() {
            @Override
            public void file(String path, long size, InputStream content) throws IOException {
                Path held = Files.createDirectories(holding).resolve(SafeNames.unique());
                try {
                    Content arrived;
                    try (OutputStream out = Disk.create(held)) {
                        arrived = Content.copy(content, pulse.watching(out), size);
                    }
                    if (arrived.size() != size) throw new IOException(path + " changed while it was being read");
                    add(new ResultEntry.File(node, path, arrived, held));
                } catch (IOException e) {
                    Disk.deleteQuietly(held);
                    throw e;
                }
            }

            @Override
            public void link(String path, String target) throws IOException {
                add(new ResultEntry.Link(node, path, target));
            }

            @Override
            public void emptyDirectory(String path) throws IOException {
                add(new ResultEntry.Directory(node, path));
            }

            @Override
            public void omitted(String path, String reason) {
                complete = false;
                notices.add("did not come back", path + " from " + node + " did not come back: " + reason);
            }
        };
    }

    /** Whether no node has left anything out. */
    public boolean isComplete() {
        return complete;
    }

    public void note(String line) {
        notices.add(line);
    }

    @Override
    public synchronized List<String> finish() {
        finished = true;
        // A cancelled job's files are delivered like any other's.
        boolean interrupted = Thread.interrupted();
        try {
            for (List<ResultEntry> versions : arrivals.values()) {
                versions.sort(Comparator.comparing(ResultEntry::node));
                delivery.deliver(versions);
            }
            arrivals.clear();
            Files.deleteIfExists(holding);
        } catch (IOException e) {
            LOG.debug("{} still holds files that could not be delivered", holding, e);
        } finally {
            if (interrupted) Thread.currentThread().interrupt();
        }
        return notices.lines();
    }

    private synchronized void add(ResultEntry arrival) throws IOException {
        if (finished) throw new IOException("they came after the job had ended");
        if (++count > SizeLimits.MAX_RESULTS) {
            throw new IOException("a job's nodes send back at most " + SizeLimits.MAX_RESULTS + " files in all");
        }
        arrivals.computeIfAbsent(arrival.path(), path -> new ArrayList<>(1)).add(arrival);
    }

    private FailureException noted(FailureException error) {
        notices.add(error.failure().problem() + ": " + error.failure().cause());
        return error;
    }

    /** A node chooses its own name. */
    private static String directoryName(String nodeName) {
        String name = nodeName.replaceAll("[^A-Za-z0-9_.@+-]", "_");
        name = name.substring(0, Math.min(name.length(), MAX_NODE_NAME_CHARS));
        return name.isEmpty() || name.startsWith(".") ? "_" + name : name;
    }
}
