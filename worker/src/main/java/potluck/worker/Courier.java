package potluck.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.Text;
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
    private static final Duration ANSWER_TIMEOUT = Duration.ofMinutes(2);

    private record Pause(long millis, long until) {}

    private final Scheduler scheduler;
    private final PeerStreams streams;
    private final Roster roster;
    private final Share share;
    private final long mostBytes;
    private final Map<Path, Long> sizes = new HashMap<>();
    private volatile Set<NodeId> overLimit = Set.of();
    private final Map<Path, Pause> pauses = new HashMap<>();

    /** A submitter for which more than {@code mostBytes} wait here gets no further job in. */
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
        weigh(owed);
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

    private void weigh(List<OwedResults> owed) {
        sizes.keySet().retainAll(owed.stream().map(OwedResults::directory).toList());
        Map<NodeId, Long> bytes = new HashMap<>();
        for (OwedResults results : owed) {
            try {
                bytes.merge(
                        submitterOf(results.label()),
                        sizes.computeIfAbsent(results.directory(), DiskUse::of),
                        Long::sum);
            } catch (IOException e) {
                LOG.debug("cannot tell whose {} is", results.directory(), e);
            }
        }
        bytes.values().removeIf(sum -> sum <= mostBytes);
        overLimit = Set.copyOf(bytes.keySet());
    }

    /** The results that wait may be the only copy, so it is the next job that has to give way. */
    void requireRoomFor(NodeId submitter) {
        if (overLimit.contains(submitter))
            throw Failure.cannot(
                            "it keeps too many results of your earlier jobs",
                            "they take more than its --scratch, " + Text.size(mostBytes)
                                    + ", and your machine has not taken them",
                            "make room in those jobs' directories; they then come by themselves within ten minutes")
                    .exception();
    }

    private static NodeId submitterOf(String label) throws IOException {
        return Json.read(label.getBytes(UTF_8), ResultsLabel.class).submitter();
    }

    private void deliver(OwedResults results) throws IOException {
        String label = results.label();
        NodeId submitter = submitterOf(label);
        if (roster.find(submitter).isEmpty()) return;
        try (PeerStream stream = streams.open(submitter, Purpose.LATE_RESULTS)) {
            stream.readTimeout(ANSWER_TIMEOUT);
            stream.frames().write(JobProtocol.MESSAGE, label);
            stream.frames().read();
            results.send(stream.out());
            if (stream.frames().read().kind() == JobProtocol.STORED) results.delete();
        }
    }
}
