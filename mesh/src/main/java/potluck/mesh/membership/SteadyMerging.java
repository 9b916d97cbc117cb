package potluck.mesh.membership;

import org.jgroups.Event;
import org.jgroups.conf.ClassConfigurator;
import org.jgroups.protocols.MERGE3;

/**
 * JGroups' search for other views, which never pauses. Its own stops when a coordinator proposes a view, until one is
 * installed. But a proposal that another view has overtaken is dropped, and a coordinator that should lead the next merge
 * would then keep the pool in pieces for good.
 *
 * <p>It also looks for other views often, and yet waits long for them. JGroups has one setting for both.
 */
final class SteadyMerging extends MERGE3 {
    private static final long SOONEST_MILLIS = 1000;
    private static final long LATEST_MILLIS = 2000;
    private static final long BETWEEN_CHECKS_MILLIS = 3200;
    private static final long LONGEST_ROUND_TRIP_MILLIS = 2000;

    SteadyMerging() {
        // JGroups looks this up by class, and knows none for a subclass.
        setId(ClassConfigurator.getProtocolId(MERGE3.class));
        setMinInterval(SOONEST_MILLIS).setMaxInterval(LATEST_MILLIS);
        // JGroups waits for the other side's view for a tenth of this.
        setCheckInterval(10 * LONGEST_ROUND_TRIP_MILLIS);
    }

    @Override
    protected synchronized void startViewConsistencyChecker() {
        if (isViewConsistencyCheckerRunning()) return;
        view_consistency_checker = timer.scheduleWithDynamicInterval(new ViewConsistencyChecker() {
            @Override
            public long nextInterval() {
                return BETWEEN_CHECKS_MILLIS;
            }
        });
    }

    @Override
    public Object down(Event event) {
        return event.getType() == Event.TMP_VIEW ? down_prot.down(event) : super.down(event);
    }
}
