package potluck.coordinator.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.core.allocation.RankMap;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.mpi.Launch;

class LayoutTest {
    private static NodeInfo withInfiniBand(String name, int number, String state, double gigabits) {
        return new TestNodeInfo(name, number)
                .rdma(TestNodeInfo.infiniBand(state, gigabits))
                .build();
    }

    @Test
    void infiniBandOfDifferentRatesMixes() {
        Layout layout = Layouts.on(withInfiniBand("ash", 1, "ACTIVE", 100), withInfiniBand("birch", 2, "ACTIVE", 40));

        assertThat(layout.launch().fabric()).isTrue();
        assertThat(layout.launch().hosts()).extracting(Launch.Site::rdmaPort).containsExactly("mlx5_0:1", "mlx5_0:1");
        assertThat(layout.fallbackNotice()).isEmpty();
    }

    @Test
    void oneNodeOutsideTheFabricPutsAllOnTcpWithANotice() {
        Layout layout = Layouts.on(
                withInfiniBand("ash", 1, "ACTIVE", 100),
                TestNodeInfo.node("birch", 2),
                withInfiniBand("cedar", 3, "DOWN", 10));

        assertThat(layout.launch().fabric()).isFalse();
        assertThat(layout.launch().hosts()).extracting(Launch.Site::rdmaPort).containsOnlyNulls();
        assertThat(layout.fallbackNotice().orElseThrow())
                .contains("uses TCP", "InfiniBand")
                .endsWith("outside it: birch, cedar");
    }

    @Test
    void plainEthernetNeedsNoNotice() {
        assertThat(Layouts.on(TestNodeInfo.node("ash", 1), TestNodeInfo.node("birch", 2))
                        .fallbackNotice())
                .isEmpty();
    }

    @Test
    void equalHostnamesAreMadeDifferent() {
        Layout layout = Layouts.on(
                new TestNodeInfo("aaaaaa1", 1).hostname("debian").build(),
                new TestNodeInfo("bbbbbb2", 2).hostname("debian.lab").build(),
                new TestNodeInfo("cccccc3", 3).hostname("own").build());

        assertThat(layout.hosts()).extracting(layout::hostnameOf).containsExactly("debian", "debian-bbbbbb", "own");
    }

    @Test
    void ranksOnTheOverlayLeaveTheirAgentACore() {
        Layout direct = Layouts.on(TestNodeInfo.node("ash", 1), TestNodeInfo.node("birch", 2));
        List<NodeInfo> pool = direct.hosts().stream().map(Host::runner).toList();

        assertThat(direct.launch().hosts()).noneMatch(Launch.Site::crowded);
        assertThat(Layout.of(pool, direct.hosts(), Map.of(), true, List.of())
                        .launch()
                        .hosts())
                .allMatch(Launch.Site::crowded);
    }

    @Test
    void twoAgentsOfOneMachineBecomeOneCrowdedHost() {
        Layout layout = Layouts.on(
                TestNodeInfo.node("ash", 1),
                TestNodeInfo.node("birch", 2),
                new TestNodeInfo("twin", 1).machine("ash").kernel("ash").build());

        assertThat(layout.launch().hosts())
                .extracting(Launch.Site::address, Launch.Site::firstRank, Launch.Site::ranks, Launch.Site::crowded)
                .containsExactly(tuple("192.0.2.1", 0, 4, true), tuple("192.0.2.2", 4, 2, false));
        assertThat(Host.rankMap(layout.self(), layout.hosts(), false)
                        .machines()
                        .get(0)
                        .nodes())
                .extracting(RankMap.NodeRanks::name, RankMap.NodeRanks::count)
                .containsExactly(tuple("ash", 2), tuple("twin", 2));
    }

    @Test
    void untestedMachinesWithOneAddressAreStillToldApart() {
        List<NodeInfo> pool =
                List.of(TestNodeInfo.node("ash", 1), TestNodeInfo.node("birch", 1), TestNodeInfo.node("cedar", 1));
        List<Host> hosts = Host.group(
                pool.get(0),
                pool.stream().map(node -> new Host.Part(node, 1, 1)).toList());

        assertThat(Layout.of(pool, hosts, Map.of(), false, List.of()).launch().hosts())
                .extracting(Launch.Site::address)
                .hasSize(3)
                .doesNotHaveDuplicates();
    }
}
