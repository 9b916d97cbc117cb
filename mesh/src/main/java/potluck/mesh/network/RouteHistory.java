package potluck.mesh.network;

import java.net.ProtocolException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;
import potluck.platform.host.Endpoint;
import potluck.protocol.peer.Handshake.Hello;

/** What one circuit has learned of the ways to its peer, and when to try them again. Its circuit's lock guards it. */
final class RouteHistory {
    private static final long FIRST_RELAY_PAUSE_MILLIS = 500;
    private static final long MAX_RELAY_PAUSE_MILLIS = 30_000;
    private static final long FIRST_IMPROVEMENT_PAUSE_MILLIS = 3000;
    private static final long MAX_IMPROVEMENT_PAUSE_MILLIS = 300_000;

    /** This node's end of a link, and what the peer sees in its place. */
    record Translation(Endpoint own, Endpoint seen) {}

    private @Nullable Route route;
    private @Nullable Translation translation;
    private boolean weDialled;
    private boolean leavesThisMachine;
    private long relayAt;
    private long relayPause = FIRST_RELAY_PAUSE_MILLIS;
    private long improveAt;
    private long improvementPause = FIRST_IMPROVEMENT_PAUSE_MILLIS;

    void attached(Link link, Hello theirs, boolean dialled) throws ProtocolException {
        route = link.route();
        translation = null;
        weDialled = dialled;
        leavesThisMachine = link.leavesThisMachine();
        relayAt = 0;
        relayPause = FIRST_RELAY_PAUSE_MILLIS;
        if (route.isRelayed()) return;
        improveAt = 0;
        improvementPause = FIRST_IMPROVEMENT_PAUSE_MILLIS;
        Endpoint seen = Link.endpoint(theirs.peersEnd());
        boolean ours = !seen.address().equals(link.local().address());
        boolean theirsToo = !Link.endpoint(theirs.ownEnd()).address().equals(link.remoteAddress());
        route = new Route(route.kind(), null, ours || theirsToo);
        if (ours && dialled && route.kind() == Route.Kind.DIRECT) translation = new Translation(link.local(), seen);
    }

    Optional<Route> route() {
        return Optional.ofNullable(route);
    }

    boolean is(Route.Kind kind) {
        return route != null && route.kind() == kind;
    }

    /** Present if this node dialled the latest link from behind NAT. */
    Optional<Translation> translation() {
        return Optional.ofNullable(translation);
    }

    boolean weDialled() {
        return weDialled;
    }

    boolean leavesThisMachine() {
        return leavesThisMachine;
    }

    /** Whether the peer could not make this link again. {@code everDialled} is whether any other machine has. */
    boolean isOneWay(boolean everDialled) {
        return weDialled && is(Route.Kind.DIRECT) && leavesThisMachine && (!everDialled || translation != null);
    }

    /** Each search has relays dial the peer too, so a peer that has gone is looked for less and less often. */
    boolean mayAskRelays(long nowMillis) {
        return nowMillis >= relayAt;
    }

    void relaysFailed(long nowMillis) {
        relayAt = nowMillis + relayPause;
        relayPause = Math.min(2 * relayPause, MAX_RELAY_PAUSE_MILLIS);
    }

    boolean hasTriedToImprove() {
        return improveAt != 0;
    }

    /** The relay to do without, if it is time to try that. */
    Optional<NodeId> takeTurnToImprove(long nowMillis) {
        if (route == null || route.via() == null || nowMillis < improveAt) return Optional.empty();
        improveAt = nowMillis + improvementPause;
        improvementPause = Math.min(4 * improvementPause, MAX_IMPROVEMENT_PAUSE_MILLIS);
        return Optional.of(route.via());
    }
}
