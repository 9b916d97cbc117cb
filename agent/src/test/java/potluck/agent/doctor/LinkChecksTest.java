package potluck.agent.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import org.junit.jupiter.api.Test;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.platform.host.Nic;
import potluck.platform.host.RdmaPort;
import potluck.protocol.local.Finding;

class LinkChecksTest {
    private static TestedMachine tested(String name, String address, int mtu, int megabits) {
        return new TestedMachine(TestNodeInfo.node(name, 1), new Nic("eth0", address, 24, mtu, megabits));
    }

    private static NodeInfo with(String name, RdmaPort... ports) {
        return new TestNodeInfo(name, 1).rdma(ports).build();
    }

    @Test
    void theOddMtuOfASubnetIsBlamed() {
        var testedMachines = List.of(
                tested("ash", "192.0.2.1", 9000, 0),
                tested("birch", "192.0.2.2", 1500, 0),
                tested("cedar", "192.0.2.3", 9000, 0),
                tested("routed", "198.51.100.1", 1400, 0));

        assertThat(LinkChecks.packetSizes(testedMachines))
                .extracting(Finding::nodes, Finding::remedy)
                .containsExactly(tuple(List.of("birch"), "on birch, run `sudo ip link set eth0 mtu 9000`"));
        // With no majority, the smaller size is the one that is sure to work.
        assertThat(LinkChecks.packetSizes(testedMachines.subList(0, 2)))
                .flatExtracting(Finding::nodes)
                .containsExactly("ash");
    }

    @Test
    void aSlowLinkIsBlamedButNotAFastOrUnknownOne() {
        var testedMachines = List.of(
                tested("ash", "192.0.2.1", 1500, 1000),
                tested("birch", "192.0.2.2", 1500, 100),
                tested("cedar", "192.0.2.3", 1500, 10_000),
                tested("elm", "192.0.2.4", 1500, 1000),
                tested("wireless", "192.0.2.5", 1500, 0));

        assertThat(LinkChecks.linkRates(testedMachines, List.of()))
                .extracting(Finding::problem)
                .containsExactly("eth0 on birch runs at 100 Mbit/s, where others run at 1000");
    }

    @Test
    void rdmaPortsThatAreDownOrSlowAreBlamedButNotASpare() {
        var findings = LinkChecks.linkRates(
                List.of(),
                List.of(
                        with("ash", TestNodeInfo.infiniBand("ACTIVE", 100), TestNodeInfo.infiniBand("DOWN", 10)),
                        with("birch", TestNodeInfo.infiniBand("INIT", 100)),
                        with("cedar", TestNodeInfo.infiniBand("ACTIVE", 25))));

        assertThat(findings).flatExtracting(Finding::nodes).containsExactly("birch", "cedar");
        assertThat(findings.get(0).remedy()).contains("subnet manager");
    }
}
