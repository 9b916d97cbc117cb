package potluck.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.node.process.Supervisors;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Json;
import potluck.protocol.job.ResultsLabel;
import potluck.share.ReceivedJob;
import potluck.share.Share;

/** Other nodes' patient jobs whose processes run here with no session: this agent, or their submitter's, has restarted. */
final class ParkedJobs {

    private record Parked(NodeId submitter, ReceivedJob files, SlotGrants.Grant grant, Runnable onEnd) {}

    private final Supervisors supervisors;
    private final Map<Attempt, Parked> parked = new HashMap<>();

    ParkedJobs(Supervisors supervisors) {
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

    Optional<ReceivedJob> take(Attempt attempt) {
        Optional<Parked> job = remove(attempt);
        job.ifPresent(found -> found.grant().forget(found.onEnd()));
        return job.map(Parked::files);
    }
}
