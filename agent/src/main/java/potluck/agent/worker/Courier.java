package potluck.agent.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.Causes;
import potluck.platform.Json;
import potluck.platform.host.DiskUse;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.ResultsLabel;
import potluck.share.OwedResults;
import potluck.share.Share;

/** Brings results to submitters that were away when their jobs ended here. */
public final class Courier {
    private static final Logger LOG = LoggerFactory.getLogger(Courier.class);
    private static final Duration INTERVAL = Duration.ofSeconds(3);
    private static final long LONGEST_PAUSE_MILLIS = 600_000;
    private static final Duration ANSWER_PATIENCE = Duration.ofMinutes(2);

    private record Pause(long millis, long until) {}

    private final Scheduler scheduler;
    private final PeerStreams streams;
    private final Roster roster;
    private final Share share;
    private final long mostBytes;
    private final Map<Path, Pause> pauses = new HashMap<>();

    /** Of more than {@code mostBytes}, the oldest results are given up. */
    public Courier(Scheduler scheduler, PeerStreams streams, Roster roster, Share share, long mostBytes) {
        this.scheduler = scheduler;
        this.streams = streams;
        this.roster = roster;
        this.share = share;
        this.mostBytes = mostBytes;
    }

    public void start() {
        scheduler.every(INTERVAL, this::deliverAll);
    }

    private void deliverAll() {
        List<OwedResults> owed = share.owed();
        if (!owed.stream().map(OwedResults::directory).allMatch(pauses::containsKey)) keepWithinLimit(owed);
        pauses.keySet().retainAll(owed.stream().map(OwedResults::directory).toList());
        for (OwedResults results : owed) {
            Pause pause = pauses.computeIfAbsent(results.directory(), any -> new Pause(INTERVAL.toMillis(), 0));
            if (scheduler.millis() < pause.until()) continue;
            try {
                deliver(results);
            } catch (IOException | FailureException e) {
                LOG.info("cannot deliver {}: {}", results.directory(), Causes.of(e));
                pauses.put(
                        results.directory(),
                        new Pause(
                                Math.min(2 * pause.millis(), LONGEST_PAUSE_MILLIS),
                                scheduler.millis() + pause.millis()));
            }
        }
    }

    private void keepWithinLimit(List<OwedResults> newestFirst) {
        long bytes = DiskUse.of(newestFirst.get(0).directory());
        for (OwedResults older : newestFirst.subList(1, newestFirst.size())) {
            bytes += DiskUse.of(older.directory());
            if (bytes <= mostBytes) continue;
            LOG.warn(
                    "deleting {}, since results that wait for their submitters may take only --scratch",
                    older.directory());
            older.delete();
        }
    }

    private void deliver(OwedResults results) throws IOException {
        byte[] label = results.label().getBytes(UTF_8);
        NodeId submitter = Json.read(label, ResultsLabel.class).submitter();
        if (roster.find(submitter).isEmpty()) return;
        try (PeerStream stream = streams.open(submitter, Purpose.LATE_RESULTS)) {
            stream.readTimeout(ANSWER_PATIENCE);
            stream.frames().write(JobProtocol.MESSAGE, label);
            stream.frames().read();
            results.send(stream.out());
            if (stream.frames().read().kind() == JobProtocol.STORED) results.delete();
        }
    }
}
