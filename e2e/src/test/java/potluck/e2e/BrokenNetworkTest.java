package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Without an overlay, a node that ranks cannot use is left out, or else named within seconds. */
class BrokenNetworkTest {
    private static void assertHostThreeIsLeftOutOrNamed(Lab lab, String... words) {
        Host submitter = lab.host(2);
        submitter
                .run("potluck run -n 3 /srv/lab/act.openmpi")
                .exited(125)
                .within(10)
                .said(words)
                .said("remedy");
        Lab.talk(submitter, "mpich", "", lab.hosts.subList(0, 2));
        Result each = submitter
                .run("potluck run --each-node /srv/lab/act.openmpi")
                .succeeded()
                .said("leaving out h3");
        assertThat(Lab.nodesIn(each)).containsExactlyInAnyOrder("h1", "h2");
        List<JsonNode> errors = Host.parse(
                        submitter.run("potluck doctor --json").exited(1).out())
                .stream()
                .filter(finding -> finding.get("status").asText().equals("error"))
                .toList();
        assertThat(errors)
                .isNotEmpty()
                .allSatisfy(finding ->
                        assertThat(finding.get("nodes")).map(JsonNode::asText).containsExactly("h3"));
    }

    @Test
    void behindAClosedFirewall() {
        try (Lab lab = Lab.up(3)) {
            lab.host(3).firewall("tcp dport 7800");
            lab.host(3).root("rm /dev/net/tun");
            assertHostThreeIsLeftOutOrNamed(lab.form("--slots 1"), "cannot connect to h3", "--ports", "modprobe tun");
        }
    }

    @Test
    @Tag("full")
    void behindNat() {
        try (Lab lab = Lab.up(4)) {
            NetworkTest.routeThroughHostFour(lab);
            lab.host(3).root("rm /dev/net/tun");
            lab.host(4)
                    .root(
                            "nft 'add table ip n; add chain ip n out { type nat hook postrouting priority 100; }; add rule ip n out oif eth0 masquerade'");
            assertHostThreeIsLeftOutOrNamed(lab.form("--slots 1", 3), "h3 is behind NAT", "198.18.0.4");
        }
    }

    @Test
    @Tag("full")
    void onAPathThatDropsFullSizePackets() {
        try (Lab lab = Lab.up(3)) {
            // Offloading would pass a burst of packets as one, whatever their size.
            lab.hosts.forEach(host -> host.root("ip link set eth0 gso_max_segs 1"));
            Lab.command("mtu", "switch", "ip", "link", "set", "p3", "mtu", "1400")
                    .finish()
                    .succeeded();
            assertHostThreeIsLeftOutOrNamed(lab.form("--slots 1"), "full-size packets", "h3", "MTU");
        }
    }

    @Test
    @Tag("full")
    void aFirewallThatClosesAfterTheNetworkWasTested() {
        try (Lab lab = Lab.pool(2)) {
            Lab.talk(lab.host(2), "mpich", "", lab.hosts);
            lab.host(1).firewall("tcp dport 7800");

            lab.host(2)
                    .run("potluck run -n 2 /srv/lab/act.openmpi")
                    .exited(125)
                    .within(10)
                    .said("cannot connect to h1");
            Lab.talk(lab.host(2), "openmpi", "", lab.hosts).said("network: overlay");
        }
    }

    @Test
    @Tag("full")
    void doctorPicksOutTheOneSlowHostInSix() {
        try (Lab lab = Lab.pool(6)) {
            lab.hosts.forEach(host -> host.limitRate("eth0", host.number() == 4 ? "50mbit" : "100mbit"));
            List<JsonNode> findings = Host.parse(
                    lab.host(2).run("potluck doctor --bandwidth --json").out());
            assertThat(findings.stream()
                            .filter(finding -> !finding.get("status").asText().equals("ok")
                                    && finding.get("check").asText().equals("bandwidth"))
                            .flatMap(finding -> finding.get("nodes").valueStream())
                            .map(JsonNode::asText))
                    .containsOnly("h4");
            assertThat(findings)
                    .filteredOn(finding -> !finding.get("check").asText().equals("bandwidth"))
                    .noneMatch(finding -> finding.get("status").asText().equals("error"));
        }
    }

    @Test
    @Tag("full")
    void infiniBandBesideEthernetFallsBackToTcpWithANotice() {
        try (Lab lab = Lab.up(3)) {
            for (Host host : lab.hosts.subList(0, 2)) {
                host.root("""
                        mkdir /run/class; cp -a /sys/class/. /run/class 2>/dev/null || true; p=/run/class/infiniband/mlx5_0/ports/1; mkdir -p $p/gids
                        echo '4: ACTIVE' >$p/state; echo InfiniBand >$p/link_layer; echo '%d Gb/sec (4X)' >$p/rate; echo 0x1 >$p/sm_lid
                        echo fe80:0000:0000:0000:0002:c903:0000:000%d >$p/gids/0; mount --bind /run/class /sys/class
                        """.formatted(host.number() == 1 ? 56 : 100, host.number()));
            }
            lab.form("--slots 1");
            assertThat(lab.host(2).ok("potluck run --dry-run -n 2 /srv/lab/act.openmpi"))
                    .contains("placement: h2 (1), h1 (1)", "network: InfiniBand");
            Lab.talk(lab.host(2), "openmpi", "", lab.hosts).said("the whole job uses TCP", "h3");
        }
    }
}
