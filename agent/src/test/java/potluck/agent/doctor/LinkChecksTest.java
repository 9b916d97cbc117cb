package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.agent.TestNode;
import potluck.agent.api.Finding;
import potluck.agent.host.Nic;
import potluck.agent.host.RdmaPort;
import potluck.agent.membership.NodeInfo;

class LinkChecksTest {
    private static Station station(String name, String address, int mtu, int megabits) {
        return new Station(TestNode.node(name, 1), new Nic("eth0", address, 24, mtu, megabits));
    }

    private static NodeInfo with(String name, RdmaPort... ports) {
        return new TestNode(name, 1).rdma(ports).build();
    }

    @Test
    void theOddMtuOfASubnetIsBlamed() {
        var stations = List.of(
                station("ash", "192.0.2.1", 9000, 0),
                station("birch", "192.0.2.2", 1500, 0),
                station("cedar", "192.0.2.3", 9000, 0),
                station("routed", "198.51.100.1", 1400, 0));

        assertThat(LinkChecks.packetSizes(stations))
                .extracting(Finding::nodes, Finding::remedy)
                .containsExactly(tuple(List.of("birch"), "on birch, run `sudo ip link set eth0 mtu 9000`"));
        // With no majority, the smaller size is the one that is sure to work.
        assertThat(LinkChecks.packetSizes(stations.subList(0, 2)))
                .flatExtracting(Finding::nodes)
                .containsExactly("ash");
    }

    @Test
    void aSlowLinkIsBlamedButNotAFastOrUnknownOne() {
        var stations = List.of(
                station("ash", "192.0.2.1", 1500, 1000),
                station("birch", "192.0.2.2", 1500, 100),
                station("cedar", "192.0.2.3", 1500, 10_000),
                station("elm", "192.0.2.4", 1500, 1000),
                station("wireless", "192.0.2.5", 1500, 0));

        assertThat(LinkChecks.linkRates(stations, List.of()))
                .extracting(Finding::problem)
                .containsExactly("eth0 on birch runs at 100 Mbit/s, where others run at 1000");
    }

    @Test
    void rdmaPortsThatAreDownOrSlowAreBlamedButNotASpare() {
        var findings = LinkChecks.linkRates(
                List.of(),
                List.of(
                        with("ash", TestNode.infiniBand("ACTIVE", 100), TestNode.infiniBand("DOWN", 10)),
                        with("birch", TestNode.infiniBand("INIT", 100)),
                        with("cedar", TestNode.infiniBand("ACTIVE", 25))));

        assertThat(findings).flatExtracting(Finding::nodes).containsExactly("birch", "cedar");
        assertThat(findings.get(0).remedy()).contains("subnet manager");
    }
}
