package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.node.process.Supervisors;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Json;
import potluck.platform.time.Futures;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.share.Share;
import potluck.share.content.JobTicket;

/** Runs other nodes' jobs, and the sandboxed ones of this node. */
public final class Worker {
    private static final Duration HAND_OVER_TIMEOUT = Duration.ofSeconds(5);

    private final Scheduler scheduler;
    private final PeerStreams streams;
    private final Admission admission;
    private final Staging staging;
    private final WorkerLauncher launcher;

    private final ParkedJobs parked;
    private final CompletableFuture<Boolean> recovered = new CompletableFuture<>();
    // Of the latest session of each attempt: it has ended, or has left the job to the next.
    private final Map<Attempt, CompletableFuture<Boolean>> sessions = new ConcurrentHashMap<>();

    public Worker(
            Scheduler scheduler,
            PeerStreams streams,
            Admission admission,
            Staging staging,
            WorkerLauncher launcher,
            Supervisors supervisors) {
        parked = new ParkedJobs(scheduler, supervisors);
        this.scheduler = scheduler;
        this.streams = streams;
        this.admission = admission;
        this.staging = staging;
        this.launcher = launcher;
    }

    /** Takes up the jobs that the agent before this one has left. Their leases must have been restored. */
    public void recover(Share share, SlotGrants grants, NodeId self) throws IOException {
        try {
            parked.recover(share, grants, self);
            launcher.recover(Stream.concat(grants.all().stream(), parked.grants().stream())
                    .distinct()
                    .toList());
        } finally {
            recovered.complete(true);
        }
    }

    public void start() {
        streams.serve(Purpose.JOB, control -> {
            JobProtocol.Order order = Json.read(control.frames().read().payload(), JobProtocol.Order.class);
            JobTicket ticket = Json.read(control.frames().read().payload(), JobTicket.class);
            SubmitterLink submitter = new SubmitterLink(streams, control, order.attempt());
            Closeable patience = streams.bePatient(order.outages().patienceMillis());
            try (patience) {
                WorkerSession session = new WorkerSession(scheduler, submitter, order, launcher, parked);
                CompletableFuture<Boolean> before = sessions.put(order.attempt(), session.ended());
                var unused = session.ended().thenRun(() -> sessions.remove(order.attempt(), session.ended()));
                // What an earlier agent or session has of this attempt must be parked by now, or gone.
                Futures.within(HAND_OVER_TIMEOUT, Objects.requireNonNullElse(before, recovered));
                session.run(admission, staging, ticket);
            }
        });
    }
}
