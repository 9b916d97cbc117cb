package potluck.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.node.process.Supervisors;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Json;
import potluck.platform.time.Clock;
import potluck.protocol.job.ResultsLabel;
import potluck.share.ReceivedJob;
import potluck.share.Share;

/** Other nodes' patient jobs whose processes run here with no session: this agent, or their submitter's, has restarted. */
final class ParkedJobs {
    private static final Duration HAND_OVER_TIMEOUT = Duration.ofSeconds(5);

    private record Parked(NodeId submitter, ReceivedJob files, SlotGrants.Grant grant, Runnable onEnd) {}

    private final Clock clock;
    private final Supervisors supervisors;
    private final Map<Attempt, Parked> parked = new HashMap<>();

    ParkedJobs(Clock clock, Supervisors supervisors) {
        this.clock = clock;
        this.supervisors = supervisors;
    }

    /** Takes what an earlier agent left. What cannot go on is closed, which keeps its results. */
    void recover(Share share, SlotGrants grants) {
        for (ReceivedJob files : share.leftByEarlierAgent()) {
            try {
                ResultsLabel label = Json.read(files.label().getBytes(UTF_8), ResultsLabel.class);
                Optional<SlotGrants.Grant> grant =
                        Optional.ofNullable(label.keptUnder()).flatMap(grants::find);
                if (grant.isPresent()) park(label.attempt(), files, grant.get());
                else end(label.attempt(), files);
            } catch (IOException e) {
                files.close();
            }
        }
    }

    /** Until {@link #take}, or the end of its lease. */
    void park(Attempt attempt, ReceivedJob files, SlotGrants.Grant grant) {
        Runnable onEnd = () -> remove(attempt).ifPresent(job -> end(attempt, files));
        synchronized (this) {
            parked.put(attempt, new Parked(grant.submitter(), files, grant, onEnd));
            notifyAll();
        }
        grant.outlivesAgent();
        if (!grant.onEnd(onEnd)) onEnd.run();
    }

    private synchronized Optional<Parked> remove(Attempt attempt) {
        return Optional.ofNullable(parked.remove(attempt));
    }

    private void end(Attempt attempt, ReceivedJob files) {
        supervisors.discard(attempt);
        files.close();
    }

    /** It waits a moment, since the session before may not have noticed yet that it is over. */
    synchronized Optional<ReceivedJob> take(Attempt attempt) throws InterruptedIOException {
        long deadline = clock.nanos() + HAND_OVER_TIMEOUT.toNanos();
        try {
            while (!parked.containsKey(attempt) && clock.nanos() - deadline < 0)
                TimeUnit.NANOSECONDS.timedWait(this, deadline - clock.nanos());
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
        Optional<Parked> job = remove(attempt);
        job.ifPresent(found -> found.grant().forget(found.onEnd()));
        return job.map(Parked::files);
    }
}
