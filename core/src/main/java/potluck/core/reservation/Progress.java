package potluck.core.reservation;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import potluck.core.NodeId;

/** Tells whether a waiting job still gains slots, or is stuck, perhaps behind a job that hangs. */
final class Progress {
    /** What each node last held. Frozen while the job is stuck: slots that it lent out and got back are no gain. */
    private final Map<NodeId, ResourceVector> marks = new HashMap<>();

    private final Submitter submitter;
    private long gainedAtMillis;
    private boolean stuck;

    Progress(Submitter submitter) {
        this.submitter = submitter;
        this.gainedAtMillis = submitter.nowMillis();
    }

    boolean isStuck(Collection<Claim> claims, Fit fit, boolean lacksHome, long expectedStartMillis) {
        // Jobs that are still within their time limits do not hang.
        if (expectedStartMillis > submitter.nowMillis()) gainedAtMillis = submitter.nowMillis();
        for (Claim claim : claims) {
            // No slot elsewhere brings a stuck job closer while it has none for rank 0.
            boolean counts = !stuck || !lacksHome || claim.member.equals(fit.home);
            if (counts
                    && !marks.getOrDefault(claim.member.id, ResourceVector.NONE).covers(claim.reported())) {
                gainedAtMillis = submitter.nowMillis();
            }
        }
        // A limit on run times ends a job that hangs, so nobody needs to be let past it.
        stuck = submitter.pool().limits().maxRunMillis() == 0
                && submitter.alarm().reached(gainedAtMillis + submitter.timing().stuckMillis());
        if (!stuck) {
            if (marks.size() >= Bounds.NODES) marks.clear();
            for (Claim claim : claims) {
                if (claim.exchange.report() != null) marks.put(claim.member.id, claim.reported());
            }
        }
        return stuck;
    }
}
