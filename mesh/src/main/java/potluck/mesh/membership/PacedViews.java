package potluck.mesh.membership;

import java.util.Collection;
import org.jgroups.View;
import org.jgroups.conf.ClassConfigurator;
import org.jgroups.protocols.pbcast.GMS;
import org.jgroups.protocols.pbcast.GmsImpl;
import org.jgroups.util.Util;

/**
 * JGroups' membership, with fewer views. Each view is work for every member, so in a large pool the coordinator pauses
 * after one. All who join or leave meanwhile then share the next.
 */
final class PacedViews extends GMS {
    private static final long PAUSE_MILLIS_PER_MEMBER = 8;
    private static final long LONGEST_PAUSE_MILLIS = 4000;
    private static final int JOIN_MILLIS = 2000;
    private static final int JOIN_TRIES = 4;

    PacedViews() {
        // JGroups looks this up by class, and knows none for a subclass.
        setId(ClassConfigurator.getProtocolId(GMS.class));
    }

    /** A newcomer that gives up starts a view of its own, whose merging is far more work than its joining. */
    void expect(int members) {
        setJoinTimeout(JOIN_MILLIS + 2 * pauseMillis(members));
        setMaxJoinAttempts(JOIN_TRIES);
    }

    void goAlone() {
        View old = view();
        if (old != null && !isCoord())
            installView(View.create(local_addr, old.getViewId().getId() + 1, local_addr));
    }

    private static long pauseMillis(int members) {
        return Roster.isSmall(members) ? 0 : Math.min(LONGEST_PAUSE_MILLIS, members * PAUSE_MILLIS_PER_MEMBER);
    }

    @Override
    protected void process(Collection<GmsImpl.Request> requests) {
        super.process(requests);
        if (isCoord()) Util.sleep(pauseMillis(members.size()));
    }
}
