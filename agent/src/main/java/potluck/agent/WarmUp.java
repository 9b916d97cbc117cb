package potluck.agent;

import java.time.Duration;
import potluck.core.reservation.Message;
import potluck.mesh.identity.Tls;
import potluck.mesh.membership.Membership;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.JobProtocol;
import potluck.protocol.job.ResultsLabel;
import potluck.protocol.local.StartRequest;
import potluck.protocol.spec.JobSpec;
import potluck.share.content.JobTicket;

/** Loads what is slow to load, at moments when nobody is waiting for it. */
final class WarmUp {
    // Not at once: a job may be waiting for this very node.
    private static final Duration AFTER_START = Duration.ofSeconds(1);

    private WarmUp() {}

    /** This goes on while the command reads its options, and while the agent makes its keys. */
    static void forJoining(Scheduler scheduler) {
        scheduler.run(() -> {
            Json.prepare(StartRequest.class);
            Membership.load();
        });
        scheduler.run(Tls::load);
    }

    /** A first job on a whole class would otherwise wait for the slowest machine to do this. */
    static void forJobs(Scheduler scheduler) {
        scheduler.after(AFTER_START, () -> {
            Json.prepare(
                    Message.class,
                    JobProtocol.Order.class,
                    JobTicket.class,
                    JobProtocol.ToWorker.class,
                    JobProtocol.FromWorker.class,
                    JobProtocol.StreamHeader.class,
                    ResultsLabel.class,
                    JobSpec.class);
            // Most of the heap is what starting has left behind.
            System.gc();
        });
    }
}
