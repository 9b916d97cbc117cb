package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Circuits find a way, and another when that one goes. */
class PathsTest {
    private static void awaitPath(Host from, Host to, String path) {
        Lab.eventually(
                20, () -> assertThat(from.node(to.name()).get("path").asText()).isEqualTo(path));
    }

    private static Running stay(Host from, String options, int seconds) {
        return from.start("potluck run -n 2 %s /srv/lab/act.openmpi stay %d".formatted(options, seconds))
                .awaitLines(2);
    }

    @Test
    void twoHomesPunchAndTheirJobOutlivesWhoIntroducedThem() {
        try (Lab lab = Lab.up(3)) {
            lab.hosts.subList(1, 3).forEach(host -> host.control("nat", "home"));
            lab.form("--slots 1");
            awaitPath(lab.host(2), lab.host(3), "punched");
            Running job = stay(lab.host(2), "--exclude h1", 11);
            lab.host(1).control("poweroff");
            job.finish().succeeded();
        }
    }

    @Test
    @Tag("full")
    void aRelayedJobOutlivesItsRelay() {
        try (Lab lab = Lab.up(4)) {
            lab.hosts.subList(2, 4).forEach(host -> host.control("nat", "strict"));
            lab.form("--slots 1");
            Host submitter = lab.host(3);
            Running job = stay(submitter, "--on h3,h4", 5);
            boolean first = submitter.node("h4").get("via").asText().equals("h1");
            lab.host(first ? 1 : 2).control("poweroff");
            job.finish().succeeded();
            Lab.eventually(
                    20,
                    () -> assertThat(submitter.node("h4").get("via").asText()).isEqualTo(first ? "h2" : "h1"));
        }
    }

    @Test
    @Tag("full")
    void isolatedClientsAndANodeThatLetsNothingInTakeRanks() {
        try (Lab lab = Lab.up(4)) {
            lab.host(2).control("isolate", "3");
            lab.host(4).firewall("tcp dport 1");
            lab.form("--slots 1");
            Lab.talk(lab.host(2), "openmpi", "", lab.hosts).said("network: overlay");
            awaitPath(lab.host(2), lab.host(3), "relayed");
            awaitPath(lab.host(2), lab.host(4), "direct");
            Lab.talk(lab.host(4), "mpich", "", lab.hosts);
            assertThat(Lab.nodesIn(lab.host(2)
                            .run("potluck run -n 2 /srv/lab/act.openmpi")
                            .succeeded()))
                    .containsExactlyInAnyOrder("h1", "h2");
        }
    }

    @Test
    @Tag("full")
    void routersThatForgetDoNotCutAnIdleNodeOff() throws InterruptedException {
        try (Lab lab = Lab.up(3)) {
            lab.host(3).control("nat", "strict");
            lab.form("--slots 1");
            Thread.sleep(70_000);
            lab.host(2)
                    .run("potluck run -n 1 --on h3 --wait 2s hostname")
                    .succeeded()
                    .within(3);
        }
    }

    @Test
    @Tag("full")
    void aMemberBehindAForwardedPortIsFoundByItsNameAlsoAfterARestart() {
        try (Lab lab = Lab.up(2)) {
            lab.hosts.forEach(host -> host.control("nat", "strict"));
            lab.create("--slots 1");
            lab.host(2)
                    .run("potluck join " + lab.invite())
                    .refused(125, "--advertise")
                    .within(10);

            lab.host(1)
                    .control(
                            "router",
                            "nft",
                            "add rule ip router in iifname wan tcp dport 17800 dnat to 198.19.0.2:7800");
            lab.host(2).root("echo 198.18.0.1 lab.example.org >>/etc/hosts");
            lab.host(1).ok("potluck stop; potluck start --advertise lab.example.org:17800");
            lab.host(2)
                    .ok("potluck join --slots 1 " + lab.host(1).ok("potluck invite") + "; potluck stop; potluck start");
            Lab.awaitPool(2, lab.hosts);
            Lab.talk(lab.host(1), "openmpi", "", lab.hosts);
        }
    }

    @Test
    @Tag("full")
    void agentsLinkOverIpv6Alone() {
        try (Lab lab = Lab.up(2)) {
            lab.hosts.forEach(host -> host.root(
                    "ip -4 addr flush eth0; ip addr add 2001:db8::%d/64 dev eth0 nodad".formatted(host.number())));
            lab.form("--slots 1");
            assertThat(lab.host(2).node("h1").get("address").asText()).isEqualTo("2001:db8:0:0:0:0:0:1");
            Lab.talk(lab.host(2), "openmpi", "", lab.hosts).said("network: overlay");
        }
    }

    @Test
    @Tag("full")
    void guestsAreKeptOffAVolunteersNetworksAndAMissingTunIsExplained() {
        try (Lab lab = Lab.up(3)) {
            lab.host(3).root("chmod 600 /dev/net/tun");
            lab.create("--slots 1 --guest-network none");
            lab.hosts.subList(1, 3).forEach(host -> lab.join(host, "--slots 1"));
            Lab.awaitPool(3, lab.hosts);
            Host submitter = lab.host(2);
            submitter.write(
                    "knock",
                    "#!/bin/bash\nfor to in 127.0.0.1 198.18.0.1 198.18.0.3; do (: >/dev/tcp/$to/7800) 2>/dev/null && echo $to; done; true\n");
            submitter.ok("chmod +x knock");
            assertThat(submitter.ok("potluck run -n 1 --on h3 ./knock").lines()).hasSize(3);
            assertThat(submitter.ok("potluck run -n 1 --on h1 ./knock")).isEmpty();
            submitter.write(
                    "knock.c",
                    "#include <stdlib.h>\nint main(void) { return system(\"bash -c ': >/dev/tcp/127.0.0.1/7800' 2>/dev/null\") == 0; }\n");
            submitter.ok("cc -o plain knock.c; potluck run -n 1 --on h1 ./plain");
            submitter.run("potluck run -n 1 --on h3 ./plain").exited(1);
            Lab.talk(submitter, "mpich", "--on h1,h2", lab.hosts.subList(0, 2)).said("h1 keeps jobs off its networks");

            submitter
                    .run("potluck run -n 3 /srv/lab/act.openmpi")
                    .refused(125, "h3 cannot make one", "chmod 666 /dev/net/tun")
                    .within(10);
            assertThat(submitter.ok("potluck doctor")).contains("chmod 666 /dev/net/tun");
        }
    }
}
