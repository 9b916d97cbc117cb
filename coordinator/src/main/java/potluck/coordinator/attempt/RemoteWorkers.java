package potluck.coordinator.attempt;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.collections4.map.LRUMap;
import potluck.coordinator.image.Images;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.node.process.Supervisors;
import potluck.platform.Json;
import potluck.platform.Resources;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.share.Share;
import potluck.share.serving.NativeFiles;
import potluck.share.serving.PieceHashes;
import potluck.share.serving.ServedSoftware;
import potluck.share.serving.ShownFiles;
import potluck.share.serving.SoftwareService;
import potluck.share.serving.SoftwareTrees;

/** The workers of this node's running jobs. It hands each stream that one of them opens to its job. */
public final class RemoteWorkers {
    private static final Duration HEADER_TIMEOUT = Duration.ofSeconds(60);

    private static final int REMEMBERED_SOFTWARE = 8;

    private record Key(Attempt attempt, NodeId node) {}

    private final Scheduler scheduler;
    private final PeerStreams streams;
    private final Share share;
    private final Images images;
    private final Supervisors supervisors;
    private final PieceHashes hashes = new PieceHashes();
    private final Map<SoftwareTrees, ShownFiles> shown =
            Collections.synchronizedMap(new LRUMap<>(REMEMBERED_SOFTWARE, 1));
    private final Set<Attempt> gathering = ConcurrentHashMap.newKeySet();
    private final Map<Key, RemoteWorker> open = new ConcurrentHashMap<>();

    public RemoteWorkers(
            Scheduler scheduler, PeerStreams streams, Supervisors supervisors, Share share, Images images) {
        this.images = images;
        this.share = share;
        this.supervisors = supervisors;
        this.scheduler = scheduler;
        this.streams = streams;
        streams.serve(Purpose.JOB_OUTPUT, stream -> {
            JobProtocol.StreamHeader header = header(stream);
            ownerOf(stream, header).readOutput(header.step(), header.firstFrame(), stream);
        });
        streams.serve(
                Purpose.JOB_RESULTS, stream -> ownerOf(stream, header(stream)).readResults(stream));
        streams.serve(Purpose.WORKSPACE, stream -> {
            JobProtocol.StreamHeader header = header(stream);
            ownerOf(stream, header).serveFiles(stream, header.resumes());
        });
        streams.serve(Purpose.JOB_VISIT, stream -> {
            JobProtocol.StreamHeader header = header(stream);
            ownerOf(stream, header).questions().onVisit(header.step(), stream);
        });
        streams.serve(
                Purpose.SOFTWARE, stream -> ownerOf(stream, header(stream)).serveSoftware(stream));
    }

    private static JobProtocol.StreamHeader header(PeerStream stream) throws IOException {
        stream.readTimeout(HEADER_TIMEOUT);
        JobProtocol.StreamHeader header = Json.read(stream.frames().read().payload(), JobProtocol.StreamHeader.class);
        stream.readTimeout(Duration.ZERO);
        return header;
    }

    private RemoteWorker ownerOf(PeerStream stream, JobProtocol.StreamHeader header) throws IOException {
        RemoteWorker worker = open.get(new Key(header.attempt(), stream.peer().node()));
        if (worker == null) throw new IOException("the attempt " + header.attempt() + " is over");
        return worker;
    }

    /** What workers have been told of that software by earlier jobs, if all of it still holds. */
    ShownFiles shownOf(SoftwareTrees trees) {
        ShownFiles earlier = shown.get(trees.inAnyDirectory());
        if (earlier != null && earlier.areUnchanged()) return earlier;
        ShownFiles fresh = new ShownFiles();
        shown.put(trees.inAnyDirectory(), fresh);
        return fresh;
    }

    /** Serves pieces of that software to the workers that know {@code key}, until {@code until} is closed. */
    ServedSoftware offerSoftware(String key, SoftwareTrees trees, ShownFiles shown, Resources until) {
        ServedSoftware software = new ServedSoftware(
                () -> NativeFiles.start(supervisors.newPlace(), Path.of("/")),
                disk -> new SoftwareService(disk, trees, hashes, shown));
        until.add(share.offerSoftware(key, until.add(software)));
        return software;
    }

    Images images() {
        return images;
    }

    Closeable bePatient(long millis) {
        return streams.bePatient(millis);
    }

    /** The right to gather results for that attempt, until it is closed. Empty if another has it. */
    public Optional<Closeable> claim(Attempt attempt) {
        return gathering.add(attempt) ? Optional.of(() -> gathering.remove(attempt)) : Optional.empty();
    }

    RemoteWorker create(Attempt attempt, NodeId node, RemoteWorker.Listener listener) {
        Key key = new Key(attempt, node);
        RemoteWorker worker = new RemoteWorker(scheduler, streams, supervisors, node, listener, () -> open.remove(key));
        open.put(key, worker);
        return worker;
    }
}
