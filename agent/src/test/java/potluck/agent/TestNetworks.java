package potluck.agent;

import java.util.Map;
import java.util.Optional;
import potluck.agent.jobnet.NetworkChooser;
import potluck.agent.jobnet.NetworkPlanner;
import potluck.core.NodeId;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.Nat;
import potluck.mesh.network.Route;
import potluck.mesh.network.Routes;

/** Makes up how a node reaches the others. */
public final class TestNetworks {
    private TestNetworks() {}

    /** {@code routes} is by the node's name. It can choose only where it need not probe. */
    public static NetworkChooser chooser(Roster roster, Map<String, Route> routes) {
        Routes madeUp = new Routes() {
            @Override
            public Optional<Route> to(NodeId node) {
                return Optional.ofNullable(routes.get(node.value()));
            }

            @Override
            public Optional<Nat> nat() {
                return roster.self().nat();
            }

            @Override
            public long quietMillis() {
                return 0;
            }
        };
        return new NetworkChooser(roster, madeUp, new NetworkPlanner(() -> 0, null));
    }
}
