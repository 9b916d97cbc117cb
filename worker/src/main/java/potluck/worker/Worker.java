package potluck.worker;

import java.io.Closeable;
import java.io.IOException;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.node.process.Supervisors;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.share.Share;
import potluck.share.content.JobTicket;

/** Runs other nodes' jobs. */
public final class Worker {
    private final Scheduler scheduler;
    private final PeerStreams streams;
    private final Admission admission;
    private final Staging staging;
    private final WorkerLauncher launcher;

    private final ParkedJobs parked;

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
    public void recover(Share share, SlotGrants grants) throws IOException {
        launcher.recover(grants);
        parked.recover(share, grants);
    }

    public void start() {
        streams.serve(Purpose.JOB, control -> {
            JobProtocol.Order order = Json.read(control.frames().read().payload(), JobProtocol.Order.class);
            JobTicket ticket = Json.read(control.frames().read().payload(), JobTicket.class);
            SubmitterLink submitter = new SubmitterLink(streams, control, order.attempt());
            Closeable patience = streams.bePatient(order.outages().patienceMillis());
            try (patience) {
                new WorkerSession(scheduler, submitter, order, launcher, parked).run(admission, staging, ticket);
            }
        });
    }
}
