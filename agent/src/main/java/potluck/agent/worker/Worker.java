package potluck.agent.worker;

import java.util.concurrent.Future;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.share.content.JobTicket;

/** Runs other nodes' jobs. */
public final class Worker {
    private final Scheduler scheduler;
    private final PeerStreams streams;
    private final Admission admission;
    private final Staging staging;
    private final WorkerLauncher launcher;
    private final Future<String> stopping;

    /** {@code stopping} gives the reason once this agent stops. */
    public Worker(
            Scheduler scheduler,
            PeerStreams streams,
            Admission admission,
            Staging staging,
            WorkerLauncher launcher,
            Future<String> stopping) {
        this.scheduler = scheduler;
        this.streams = streams;
        this.admission = admission;
        this.staging = staging;
        this.launcher = launcher;
        this.stopping = stopping;
    }

    public void start() {
        streams.serve(Purpose.JOB, control -> {
            JobProtocol.Order order = Json.read(control.frames().read().payload(), JobProtocol.Order.class);
            JobTicket ticket = Json.read(control.frames().read().payload(), JobTicket.class);
            SubmitterLink submitter = new SubmitterLink(streams, control, order.attempt());
            new WorkerSession(scheduler, submitter, order, launcher, stopping).run(admission, staging, ticket);
        });
    }
}
