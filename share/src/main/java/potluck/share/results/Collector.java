package potluck.share.results;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.RawPaths;
import potluck.platform.state.JobDirectories;
import potluck.share.content.Failures;
import potluck.share.content.Moment;
import potluck.share.content.Pulse;
import potluck.share.content.ResultPlaces;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;
import potluck.share.store.Snapshot;

/** Holds every node's results until all are in, since only then is it known which files two nodes wrote. */
public final class Collector implements ResultMerger {

    private final ResultPlaces places;
    private final Spool incoming;
    private final Spool spare;
    private final Notices notices = new Notices();
    private final Shortfall shortfall = new Shortfall();
    private final Delivery delivery;
    private int count;
    private boolean finished;

    public Collector(ResultPlaces places, Map<String, Snapshot.Original> originals, Moment submittedAt) {
        this.places = places;
        // A directory that the user has renamed or deleted must not come back.
        incoming = new Spool(places.incoming(), false);
        spare = new Spool(places.undelivered(), true);
        delivery = new Delivery(places, new LocalChanges(places.cwd(), originals, submittedAt), notices, shortfall);
    }

    @Override
    public boolean accept(String nodeName, String keptAt, InputStream in) {
        String kept = nodeName + " keeps its copy for " + KeptResults.LIFETIME.toDays() + " days, in " + keptAt;
        Intake intake = new Intake(nodeName, kept + "; copy the files from there, or run the job again", Pulse.NONE);
        try {
            ResultStream.read(in, intake);
            return intake.sync();
        } catch (IOException e) {
            throw noted(Failure.tryAgain(
                            "not all of the files that " + nodeName + " wrote came back",
                            Failures.describe(e) + "; if it is still running, " + kept,
                            "run the job again")
                    .exception());
        } catch (FailureException e) {
            throw noted(e);
        }
    }

    /** {@code remedy} says where the files are that cannot be taken. */
    Intake intake(String nodeName, String remedy, Pulse pulse) {
        return new Intake(nodeName, remedy, pulse);
    }

    /** Takes one node's changes. It goes on after a file that it cannot store, since a smaller one may fit. */
    final class Intake implements ChangeSink {
        private final String node;
        private final String remedy;
        private final Pulse pulse;
        private boolean storedAll = true;
        private boolean omittedAny;

        private Intake(String nodeName, String remedy, Pulse pulse) {
            this.node = SafeNames.ofNode(nodeName);
            this.remedy = remedy;
            this.pulse = pulse;
        }

        @Override
        public void file(String path, long size, InputStream content) throws IOException {
            if (!admit(path)) return;
            try (SpooledFile file = new SpooledFile(incoming, spare)) {
                if (content.transferTo(pulse.watching(file)) != size)
                    throw new IOException(path + " changed while it was being read");
                synchronized (Collector.this) {
                    requireUnfinished();
                    file.commit(node, path);
                }
            } catch (SpooledFile.NotStoredException e) {
                notStored(path, e);
            }
        }

        @Override
        public void link(String path, String target) throws IOException {
            store(path, place -> Files.createSymbolicLink(place, RawPaths.of(target)));
        }

        @Override
        public void emptyDirectory(String path) throws IOException {
            store(path, Files::createDirectory);
        }

        private void store(String path, Maker maker) throws IOException {
            synchronized (Collector.this) {
                if (!admit(path)) return;
                try {
                    incoming.placed(maker.make(incoming.placeFor(node, path)), false);
                } catch (IOException first) {
                    try {
                        spare.placed(maker.make(spare.placeFor(node, path)), false);
                    } catch (IOException second) {
                        notStored(path, first);
                    }
                }
            }
        }

        @Override
        public void omitted(String path, String reason) {
            omittedAny = true;
            notices.add("did not come back", path + " from " + node + " did not come back: " + reason);
        }

        @Override
        public void leftBehind(String path, String reason) {
            storedAll = false;
            shortfall.missing(path + " from " + node + " did not come back: " + reason, remedy);
        }

        @Override
        public void remark(String path, Remark remark) {
            delivery.explain(node, path, remark);
        }

        /** Waits for the disk, and gives whether the node may now delete its copy. */
        private boolean sync() {
            try {
                incoming.sync();
                spare.sync();
            } catch (IOException e) {
                leftBehind("what came", "the disk did not take it (" + Failures.describe(e) + ")");
            }
            return storedAll;
        }

        /** The same, and whether the node has nothing that did not come back, not even a pipe. */
        boolean tookEverything() {
            return sync() && !omittedAny;
        }

        private void notStored(String path, IOException error) {
            leftBehind(
                    path,
                    "neither " + RawPaths.text(places.cwd()) + " nor the job's record can take it ("
                            + Failures.describe(error) + ")");
        }

        private boolean admit(String path) throws IOException {
            synchronized (Collector.this) {
                requireUnfinished();
                if (++count <= SizeLimits.MAX_RESULTS) return true;
            }
            leftBehind(path, "a job's nodes send back at most " + SizeLimits.MAX_RESULTS + " files in all");
            return false;
        }
    }

    private interface Maker {
        Path make(Path place) throws IOException;
    }

    private void requireUnfinished() throws IOException {
        if (finished) throw new IOException("they came after the job had ended");
    }

    /** The job's record leads to the only copy of something. */
    void keepRecord() {
        JobDirectories.markOnlyCopy(places.record());
    }

    void note(String line) {
        notices.add(line);
    }

    @Override
    public List<String> finish() {
        return empty(delivery::deliver);
    }

    @Override
    public List<String> setAside() {
        return empty(delivery::setAsideForRetry);
    }

    @Override
    public Optional<Failure> shortfall() {
        return shortfall.failure();
    }

    private synchronized List<String> empty(Consumer<List<ResultEntry>> action) {
        if (finished) return notices.lines();
        finished = true;
        // A cancelled job's files are delivered like any other's.
        boolean interrupted = Thread.interrupted();
        try {
            List<Spool.Tree> trees = new ArrayList<>(incoming.trees());
            trees.addAll(spare.trees());
            new SpoolWalk(action, shortfall).walk(trees);
            delivery.sync();
            for (Spool spool : List.of(incoming, spare)) {
                if (!spool.removeIfEmpty()) shortfall.keptIn(spool.root());
            }
        } finally {
            if (interrupted) Thread.currentThread().interrupt();
        }
        return notices.lines();
    }

    private FailureException noted(FailureException error) {
        notices.add(error.failure().problem() + ": " + error.failure().cause());
        return error;
    }
}
