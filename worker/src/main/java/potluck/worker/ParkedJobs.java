package potluck.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.core.NodeId;
import potluck.core.reservation.Attempt;
import potluck.node.process.Supervisors;
import potluck.node.reservation.SlotGrants;
import potluck.platform.Json;
import potluck.platform.time.Scheduler;
import potluck.protocol.job.ResultsLabel;
import potluck.share.ReceivedJob;
import potluck.share.Share;

/** Patient jobs whose processes run here with no session: this agent, or their submitter's, has restarted. */
final class ParkedJobs {

    private record Parked(NodeId submitter, ReceivedJob files, SlotGrants.Grant grant, Runnable onEnd) {}

    // This node's coordinator comes for its own job at once, if it goes on with it.
    private static final Duration OWN_WAIT = Duration.ofMinutes(1);

    private final Scheduler scheduler;
    private final Supervisors supervisors;
    private final Map<Attempt, Parked> parked = new HashMap<>();

    ParkedJobs(Scheduler scheduler, Supervisors supervisors) {
        this.scheduler = scheduler;
        this.supervisors = supervisors;
    }

    /** Takes what an earlier agent left. What cannot go on is closed, which keeps its results. */
    void recover(Share share, SlotGrants grants, NodeId self) {
        for (ReceivedJob files : share.leftByEarlierAgent()) {
            try {
                ResultsLabel label = Json.read(files.label().getBytes(UTF_8), ResultsLabel.class);
                Optional<SlotGrants.Grant> grant = Optional.ofNullable(label.keptUnder())
                        .flatMap(slots -> label.submitter().equals(self)
                                ? Optional.of(grants.ofOwn(slots, self))
                                : grants.find(slots));
                if (grant.isPresent()) park(label.attempt(), files, grant.get());
                else end(label.attempt(), files);
                grant.filter(found -> found.slots() == 0)
                        .ifPresent(empty -> scheduler.after(OWN_WAIT, () -> {
                            if (grants().contains(empty)) grants.endEmpty(empty.attempt());
                        }));
            } catch (IOException e) {
                files.close();
            }
        }
    }

    synchronized List<SlotGrants.Grant> grants() {
        return parked.values().stream().map(Parked::grant).toList();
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
