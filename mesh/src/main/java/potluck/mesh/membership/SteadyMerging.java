package potluck.mesh.membership;

import org.jgroups.Event;
import org.jgroups.conf.ClassConfigurator;
import org.jgroups.protocols.MERGE3;

/**
 * JGroups' search for other views, which never pauses. Its own stops when a coordinator proposes a view, until one is
 * installed. But a proposal that another view has overtaken is dropped, and a coordinator that should lead the next merge
 * would then keep the pool in pieces for good.
 */
final class SteadyMerging extends MERGE3 {
    private static final long SOONEST_MILLIS = 1000;
    private static final long LATEST_MILLIS = 2000;

    SteadyMerging() {
        // JGroups looks this up by class, and knows none for a subclass.
        setId(ClassConfigurator.getProtocolId(MERGE3.class));
        setMinInterval(SOONEST_MILLIS).setMaxInterval(LATEST_MILLIS);
    }

    @Override
    public Object down(Event event) {
        return event.getType() == Event.TMP_VIEW ? down_prot.down(event) : super.down(event);
    }
}
