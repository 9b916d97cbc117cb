package potluck.handover.submitter;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.handover.link.HandOverCall;
import potluck.handover.link.Wire;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.state.StateFile;
import potluck.protocol.local.JobSummary;

/** The way to one taker, and the jobs that this node has there. Its lock is held while files move. */
final class TakerLink {
    private static final String FILE = "jobs.json";

    private record Saved(String name, List<HandedJob> jobs) {}

    private final PeerStreams streams;
    private final NodeId node;
    private final Path directory;
    private final Object saving = new Object();
    private volatile Saved saved;

    TakerLink(PeerStreams streams, NodeId node, Path directory) {
        this.streams = streams;
        this.node = node;
        this.directory = directory;
        saved = StateFile.read(
                        directory.resolve(FILE),
                        Saved.class,
                        "delete it, and run the jobs again that you had handed over")
                .orElse(new Saved(node.value(), List.of()));
    }

    NodeId node() {
        return node;
    }

    String name() {
        return saved.name();
    }

    void rename(String name) {
        synchronized (saving) {
            saved = new Saved(name, saved.jobs());
        }
    }

    /** When this node last had news from there, by the wall clock. */
    long heardAt() {
        return directory.resolve(FILE).toFile().lastModified();
    }

    Path list(String name) {
        return directory.resolve(name);
    }

    /** The oldest first. */
    List<HandedJob> jobs() {
        return saved.jobs();
    }

    Optional<HandedJob> find(JobId id) {
        return jobs().stream().filter(job -> job.id().equals(id)).findFirst();
    }

    /** Adds or replaces it, on the disk too. Null removes it. */
    void put(JobId id, @Nullable HandedJob job) throws IOException {
        synchronized (saving) {
            Map<JobId, HandedJob> jobs = new LinkedHashMap<>();
            jobs().forEach(each -> jobs.put(each.id(), each));
            jobs.compute(id, (any, before) -> job);
            Saved next = new Saved(name(), List.copyOf(jobs.values()));
            StateFile.write(directory.resolve(FILE), next);
            saved = next;
        }
    }

    Wire open(HandOverCall call) throws IOException {
        PeerStream stream = streams.open(node, Purpose.HAND_OVER);
        Wire wire = new Wire(stream.frames(), stream);
        wire.send(call);
        return wire;
    }

    <T> T ask(HandOverCall call, Class<T> type) throws IOException {
        try (Wire wire = open(call)) {
            return wire.receive(type);
        }
    }

    /** As its deputy has them now. */
    JobSummary[] listJobs() throws IOException {
        return ask(new HandOverCall.ListJobs(jobs().stream().map(HandedJob::id).toList()), JobSummary[].class);
    }
}
