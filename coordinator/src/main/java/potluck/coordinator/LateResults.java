package potluck.coordinator;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import potluck.coordinator.attempt.RemoteWorkers;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Text;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.Json;
import potluck.platform.RawPaths;
import potluck.platform.host.SystemFiles;
import potluck.platform.state.JobDirectories;
import potluck.platform.state.StateFile;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.ResultsLabel;
import potluck.share.content.Moment;
import potluck.share.content.ResultPlaces;
import potluck.share.results.Collector;

/** Takes the results that a worker kept while this node was away, and sets them aside in their job's directory. */
public final class LateResults {
    private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);
    static final String ORIGIN = "origin.json";
    private static final String NOTES = "late-results";

    /** {@code workers} are all that have had a copy of {@code directory}. */
    private record Origin(Path directory, Set<NodeId> workers) {}

    private final Roster roster;
    private final JobRecords records;
    private final RemoteWorkers open;

    public LateResults(PeerStreams streams, Roster roster, JobRecords records, RemoteWorkers open) {
        this.roster = roster;
        this.records = records;
        this.open = open;
        streams.serve(Purpose.LATE_RESULTS, this::receive);
    }

    /** Nobody else may send results for the job whose record is in {@code record}. */
    static void expect(Path record, Path directory, Set<NodeId> workers) throws IOException {
        Set<NodeId> all = new TreeSet<>(workers);
        Optional<Origin> before = StateFile.readIfSound(record.resolve(ORIGIN), Origin.class);
        if (before.filter(known -> known.workers().containsAll(workers)).isPresent()) return;
        before.ifPresent(known -> all.addAll(known.workers()));
        StateFile.writeLazily(record.resolve(ORIGIN), new Origin(directory, all));
    }

    /** A worker may still have results of the job, which this node can take only while it has the record. */
    static void keepRecord(Path record) {
        if (Files.exists(record.resolve(ORIGIN))) JobDirectories.markAwaited(record);
    }

    static void addNote(Path record, String line) throws IOException {
        Files.writeString(
                record.resolve(NOTES),
                Text.printable(line) + "\n",
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND);
    }

    /** For {@code why}. */
    static List<String> notes(Path record) {
        return SystemFiles.read(record.resolve(NOTES)).lines().toList();
    }

    private void receive(PeerStream stream) throws IOException {
        stream.readTimeout(READ_TIMEOUT);
        ResultsLabel label = Json.read(stream.frames().read().payload(), ResultsLabel.class);
        NodeId worker = stream.peer().node();
        Path record = records.directory(label.job());
        Origin origin =
                StateFile.readIfSound(record.resolve(ORIGIN), Origin.class).orElse(null);
        boolean isOfJob = label.attempt().job().value().startsWith(label.job().value());
        if (origin == null || !origin.workers().contains(worker) || !isOfJob) return;
        ResultPlaces places = new ResultPlaces(
                label.attempt().job(), label.attempt().number(), origin.directory(), records.replaced(label.job()));
        // An attempt has one place for results on their way, so it takes those of one worker at a time.
        Optional<Closeable> turn = open.claim(label.attempt());
        if (turn.isEmpty()) return;
        try {
            stream.frames().write(ResultsLabel.WANTED);
            if (setAside(stream, roster.nameOf(worker), places, record))
                stream.frames().write(JobProtocol.STORED);
        } finally {
            turn.get().close();
        }
    }

    private static boolean setAside(PeerStream stream, String worker, ResultPlaces places, Path record)
            throws IOException {
        Collector collector = new Collector(places, Map.of(), Moment.now());
        boolean stored;
        try {
            stored = collector.accept(worker, "its cache", stream.in());
        } catch (FailureException e) {
            stored = false;
        }
        collector.setAside();
        if (!stored) return false;
        Path place = collector.shortfall().isPresent()
                ? places.undelivered()
                : places.cwd()
                        .resolve(places.asideName())
                        .resolve(places.attemptName())
                        .resolve(worker);
        addNote(record, "What its ranks wrote on " + worker + " came later, and is in " + RawPaths.text(place) + "/");
        return true;
    }
}
