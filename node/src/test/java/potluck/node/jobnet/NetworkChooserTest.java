package potluck.node.jobnet;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import potluck.core.NodeId;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.membership.Rosters;
import potluck.mesh.network.Route;
import potluck.node.TestNetworks;
import potluck.protocol.spec.JobSpec;

class NetworkChooserTest {
    private static final Route PLAIN = new Route(Route.Kind.DIRECT, null, false);
    private static final Route DIALLED_IN = new Route(Route.Kind.DIRECT, null, true);
    private static final Route PUNCHED = new Route(Route.Kind.PUNCHED, null, true);
    private static final Route RELAYED = new Route(Route.Kind.RELAYED, new NodeId("birch"), false);

    private final NodeInfo ash = TestNodeInfo.node("ash", 1);
    private final NodeInfo birch = TestNodeInfo.node("birch", 2);
    private final NodeInfo home = new TestNodeInfo("home", 3).behindNat(true).build();
    private final NodeInfo strict =
            new TestNodeInfo("strict", 3).behindNat(false).build();
    private final NodeInfo guarded =
            new TestNodeInfo("guarded", 4).isolatesGuests().build();
    private final NodeInfo old = new TestNodeInfo("old", 5).withoutOverlay().build();
    private final Roster roster = Rosters.of(ash, birch, home, strict, guarded, old);
    private final NetworkChooser chooser =
            TestNetworks.chooser(roster, Map.of("birch", PLAIN, "home", PUNCHED, "strict", RELAYED, "guarded", PLAIN));

    @Test
    void placementPrefersDirectThenPunchedThenRelayed() {
        assertThat(chooser.nearestFirst(List.of(ash, birch, home, strict)))
                .containsExactly(Set.of(ash.id(), birch.id()), Set.of(ash.id(), birch.id(), home.id()));
        assertThat(chooser.nearestFirst(List.of(ash, birch))).isEmpty();
    }

    @Test
    void ofTwoThatHaveDialledInTheOneThatCanBePunchedComesFirst() {
        assertThat(TestNetworks.chooser(roster, Map.of("home", DIALLED_IN, "strict", DIALLED_IN))
                        .nearestFirst(List.of(ash, home, strict)))
                .containsExactly(Set.of(ash.id()), Set.of(ash.id(), home.id()));
    }

    @Test
    void natThatTheCircuitsShowNeedsNoProbe() {
        JobNetwork network = chooser.networkFor(List.of(ash, birch, strict), true, JobSpec.Network.AUTO);
        assertThat(network.describe()).isEqualTo("overlay, since strict is behind NAT");
        assertThat(network.overlay()).containsExactly(ash.id(), birch.id(), strict.id());
        assertThat(network.interfaces().get(strict.id()).address()).isEqualTo("10.77.0.3");
    }

    @Test
    void aJobWithoutMpiGetsAnOverlayOnlyIfItAsks() {
        assertThat(chooser.networkFor(List.of(ash, strict), false, JobSpec.Network.AUTO)
                        .overlay())
                .isEmpty();
        assertThat(chooser.networkFor(List.of(ash, strict), false, JobSpec.Network.OVERLAY)
                        .overlay())
                .hasSize(2);
    }

    @Test
    void aVolunteerWhoIsolatesGuestsIsNeverOnADirectNetwork() {
        assertThat(chooser.networkFor(List.of(ash, guarded), true, JobSpec.Network.AUTO)
                        .overlay())
                .hasSize(2);
        assertThat(chooser.networkFor(List.of(ash, guarded), true, JobSpec.Network.DIRECT)
                        .obstacles())
                .singleElement()
                .satisfies(obstacle ->
                        assertThat(obstacle.failure().render()).contains("guarded", "--guest-network none"));
    }

    @Test
    void aNodeThatCannotMakeAnOverlayIsNamedWithItsRemedy() {
        assertThat(chooser.networkFor(List.of(ash, old), true, JobSpec.Network.OVERLAY)
                        .obstacles())
                .singleElement()
                .satisfies(obstacle -> assertThat(obstacle.failure().render())
                        .contains("old cannot make one", "no tun", "on old, load it"));
    }
}
