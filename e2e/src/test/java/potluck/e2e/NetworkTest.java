package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Networks as people have them. Each works with no option, under both of Debian's MPIs. */
class NetworkTest {
    private static void assertBothMpisWork(Lab lab) {
        Lab.ACTS.forEach(mpi -> Lab.talk(lab.host(2), mpi, "", lab.hosts));
    }

    /** Host 4 becomes a router between hosts 1 and 2, and host 3 on another subnet. */
    static void routeThroughHostFour(Lab lab) {
        lab.host(3).control("move", "br1");
        lab.host(4).control("wire", "eth1", "br1");
        lab.host(4).root("ip addr add 198.19.0.4/24 dev eth1; echo 1 >/proc/sys/net/ipv4/ip_forward");
        lab.host(3).root("ip addr flush eth0; ip addr add 198.19.0.3/24 dev eth0; ip route add default via 198.19.0.4");
    }

    @Test
    @Tag("full")
    void aDockerBridgeADeadVpnOtherNamesAndLinkLocalIpv6DoNotMislead() {
        try (Lab lab = Lab.up(3)) {
            for (Host host : lab.hosts) {
                host.control("wire", "docker0", "d" + host.number());
                host.control("wire", "avpn0", "v" + host.number());
                host.root("""
                        ip addr add 172.17.0.1/16 dev docker0; ip addr add 10.8.0.%1$d/24 dev avpn0
                        ip link set eth0 down; ip link set eth0 name wl%1$dp up; ip -6 addr show wl%1$dp | grep -q fe80 || ip addr add fe80::%1$d/64 dev wl%1$dp
                        """.formatted(host.number()));
            }
            assertBothMpisWork(lab.form("--slots 1"));
            assertThat(lab.host(2).nodes().stream()
                            .map(node -> node.get("address").asText()))
                    .containsExactly("198.18.0.1", "198.18.0.2", "198.18.0.3");
            if (Lab.FULL) Lab.CONDA_MPIS.forEach(mpi -> Lab.talk(lab.host(2), mpi, "", lab.hosts));
        }
    }

    @Test
    @Tag("full")
    void ranksTakeTheFasterNetworkUnlessToldOtherwise() {
        try (Lab lab = Lab.up(2)) {
            for (Host host : lab.hosts) {
                host.control("wire", "eth1", "br1");
                host.root("ip addr add 198.19.0.%d/24 dev eth1".formatted(host.number()));
                host.limitRate("eth0", "20mbit");
            }
            lab.form("--slots 1 --listen eth0");
            for (String mpi : Lab.ACTS)
                assertThat(megabytesOver("eth1", lab, mpi, "network: 198.19.0.0/24, the fastest"))
                        .isGreaterThan(1);
            lab.host(1).ok("potluck stop; potluck start --mpi-network '198.18.0.*'");
            for (String mpi : Lab.ACTS)
                assertThat(megabytesOver("eth0", lab, mpi, "network: 198.18.0.0/24"))
                        .isGreaterThan(1);
        }
    }

    private static double megabytesOver(String device, Lab lab, String mpi, String reason) {
        Lab.talk(lab.host(2), mpi, "--verbose", lab.hosts).said(reason);
        String counter = "cat /sys/class/net/" + device + "/statistics/tx_bytes";
        long before = Long.parseLong(lab.host(2).ok(counter));
        lab.host(2).ok("potluck run -n 2 /srv/lab/act." + mpi + " flood 1");
        return (Long.parseLong(lab.host(2).ok(counter)) - before) / 1e6;
    }

    @Test
    @Tag("full")
    void equalHostnamesNoMulticastAndAClockThatIsAYearOffDoNoHarm() {
        try (Lab lab = Lab.up(3)) {
            lab.hosts.forEach(
                    host -> host.root("hostname pc; echo 127.0.1.1 pc >>/etc/hosts; ip link set eth0 multicast off"));
            lab.form("--slots 1", 2);

            // The agent is started with few variables, so its script is where its clock can be changed.
            lab.host(3)
                    .root(
                            "sed -i '2i export LD_PRELOAD=/usr/lib/x86_64-linux-gnu/faketime/libfaketimeMT.so.1 FAKETIME=-1y DONT_FAKE_MONOTONIC=1 FAKETIME_FORCE_MONOTONIC_FIX=0' "
                                    + "$(cp /srv/lab/lib/potluck/libexec/agent /run/agent; echo /run/agent); mount --bind /run/agent /srv/lab/lib/potluck/libexec/agent");
            lab.join(lab.host(3), "--slots 1").said("this node is pc-3");
            assertThat(Instant.parse(lab.host(3).ok("head -1 " + Host.STATE + "/agent.log | cut -d' ' -f1")))
                    .isBefore(Instant.now().minus(Duration.ofDays(360)));
            for (String mpi : Lab.allActs().stream()
                    .filter(name -> name.matches("mpich|openmpi5?|orted"))
                    .toList()) {
                assertThat(Lab.nodesIn(lab.host(3)
                                .run("potluck run -n 3 --time 60s /srv/lab/act." + mpi)
                                .succeeded()))
                        .containsExactlyInAnyOrder("pc", "pc-2", "pc-3");
            }
        }
    }

    @Test
    @Tag("full")
    void twoRoutedSubnetsWork() {
        try (Lab lab = Lab.up(4)) {
            routeThroughHostFour(lab);
            lab.hosts.subList(0, 2).forEach(host -> host.root("ip route add default via 198.18.0.4"));
            lab.form("--slots 1", 3);
            Lab.ACTS.forEach(mpi -> Lab.talk(lab.host(2), mpi, "--verbose", lab.hosts.subList(0, 3))
                    .said("routed"));
        }
    }

    @Test
    @Tag("full")
    void aRoutedVpnWithAddressesOfTheirOwnWorks() {
        try (Lab lab = Lab.up(3)) {
            lab.hosts.forEach(host -> host.root(
                    "ip addr flush eth0; ip addr add 100.64.%1$d.%1$d/32 dev eth0; ip route add 100.64.0.0/10 dev eth0"
                            .formatted(host.number())));
            assertBothMpisWork(lab.form("--slots 1"));
        }
    }

    @Test
    void twoJobsRunAtOnceThroughAFirewall() {
        try (Lab lab = Lab.up(2)) {
            lab.hosts.forEach(host -> host.firewall("tcp dport { 7800, 50000-50019 }"));
            lab.form("--slots 2 --ports 50000-50019");
            for (String mpi : Lab.FULL ? Lab.allActs() : Lab.ACTS) {
                String run = "exec potluck run -n 2 --ranks-per-node 1 --time 60s /srv/lab/act." + mpi;
                Running first =
                        lab.host(1).start("echo $$ >pid; " + run + " stay 200").awaitLines(2);
                assertThat(lab.host(1).ok(run).lines()).hasSize(2);
                assertThat(first.isAlive()).isTrue();
                lab.host(1).ok("kill $(cat pid)");
                first.finish();
            }
        }
    }
}
