package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Forming a pool, finding it again, and leaving it. */
class PoolTest {
    @Test
    @Tag("full")
    void aWaitingJobStartsWhenAVolunteerJoins() {
        try (Lab lab = Lab.up(4).form("--slots 1", 3)) {
            // The bound below is for the newcomer. Four hosts that all fetch MPI at once would share the test's cores.
            lab.host(2).ok("potluck run -n 3 sh -c true");
            Running run = lab.host(2)
                    .start("potluck run -n 4 sh -c 'echo $POTLUCK_NODE'")
                    .awaitSaying("needs 4 slots; the pool has only 3");
            assertThat(lab.host(3).lastJob().get("state").asText()).isEqualTo("waiting");
            lab.join(lab.host(4), "--slots 1").within(5);
            assertThat(run.restartClock().finish().succeeded().within(3).lines())
                    .containsExactlyInAnyOrder("h1", "h2", "h3", "h4");
            lab.assertIdle();
        }
    }

    @Test
    void jobsGetCoresOfTheirOwnUnlessAnotherNodeLendsTheSameOnes() {
        try (Lab lab = Lab.up(3).form("--slots 0", 1)) {
            Host submitter = lab.host(1);
            lab.join(lab.host(2), "--slots 2");
            String cores = "grep Cpus_allowed_list /proc/self/status";
            String job = "potluck run --detach -n 1 sh -c '" + cores + "; sleep 200'";
            List<String> ids = List.of(submitter.ok(job), submitter.ok(job));
            Lab.eventually(
                    20,
                    () -> assertThat(ids.stream().map(id -> submitter.ok("potluck logs " + id)))
                            .allMatch(line -> line.startsWith("Cpus"))
                            .doesNotHaveDuplicates());
            ids.forEach(id -> submitter.ok("potluck cancel " + id));

            lab.join(lab.host(3), "--slots 2");
            Lab.awaitPool(3, lab.hosts);
            submitter.run("potluck run --each-node " + cores).printed(submitter.ok(cores), submitter.ok(cores));
        }
    }

    @Test
    void theInvitedJoinAndRunJobsWhileTheCreatorIsOff() {
        try (Lab lab = Lab.up(4).form("--slots 1", 2)) {
            lab.host(1).control("poweroff");
            // The invite has only the creator's address, so this takes the beacon.
            lab.join(lab.host(3), "--slots 1");
            lab.host(4)
                    .root(
                            "nft 'add table inet t; add chain inet t in { type filter hook input priority 0; }; add rule inet t in ip daddr 224.0.0.0/4 drop'");
            lab.join(lab.host(4), "--slots 1 --peer 198.18.0.2");
            List<Host> rest = lab.hosts.subList(1, 4);
            Lab.talk(lab.host(3), "openmpi", "", rest);
            // With no beacon and no --peer, only the remembered peers are left.
            lab.host(4).ok("potluck stop; potluck start --peer ''");
            Lab.talk(lab.host(4), "openmpi", "", rest);
        }
    }

    @Test
    void badInputIsRefusedAndLeavesNoState() {
        try (Lab lab = Lab.up(3).form("--slots 1", 1)) {
            Host host = lab.host(2);
            String invite = lab.invite();
            host.run("potluck nodes").refused(125, "no pool");
            host.run("potluck run -n 1 true").refused(125, "no pool");
            host.run("potluck run -n 0 true").refused(2, "'0'");
            host.run("potluck join " + invite.substring(0, 100)).refused(125, "cut short");
            host.run("potluck join " + invite.substring(0, 60) + (invite.charAt(60) == 'a' ? 'b' : 'a')
                            + invite.substring(61))
                    .refused(125, "mistyped");
            host.run("potluck join " + invite + " --slots many").refused(2, "--slots");
            host.run("potluck join " + invite + " --listen 10.9.9.0/24").refused(125, "eth0 198.18.0.2");
            host.run(
                            "socat TCP-LISTEN:7900,fork /dev/null & trap 'kill $!' EXIT; until ss -ltn | grep -q :7900; do :; done; potluck join "
                                    + invite + " --port 7900")
                    .refused(125, "7900", "in use");
            host.control("unplug");
            host.run("potluck join " + invite).refused(125, "cannot reach the pool physics", "198.18.0.1:7800");
            host.control("plug");
            assertThat(host.ok("find ~ -mindepth 1")).isEmpty();
            assertThat(host.strays()).isEmpty();

            host.write(
                    "mail",
                    "> “" + invite.substring(0, 70) + "\r\n> " + invite.substring(70, 150) + " \n> "
                            + invite.substring(150) + "”\n");
            host.ok("potluck join - <mail");
            host.run("POTLUCK_INVITE=" + invite + " potluck join").succeeded().said("Already in the pool physics");
            host.run("potluck invite").refused(125, "owner", "h1");
            host.run("potluck create other").refused(125, "already in the pool physics");
            lab.host(1).run("potluck leave").refused(2, "--force");
            host.ok("potluck leave");
            host.run("potluck start").refused(125, "no pool");
            Lab.awaitPool(1, List.of(lab.host(1)));
        }
    }

    @Test
    @Tag("full")
    void aProgramWhoseMpiIsMissingIsRefused() {
        try (Lab lab = Lab.up(1)) {
            lab.host(1).removeMpi();
            lab.create("--slots 2");
            lab.host(1).run("potluck run -n 2 /srv/lab/act.openmpi").refused(125, "no MPI", "libmpi.so.40");
            assertThat(lab.host(1)
                            .run("potluck run -n 2 sh -c 'echo $POTLUCK_RANK of $POTLUCK_SIZE'")
                            .succeeded()
                            .lines())
                    .containsExactlyInAnyOrder("0 of 2", "1 of 2");
        }
    }

    @Test
    void outsidersGetNothingAndDelayNobody() {
        try (Lab lab = Lab.up(3).form("--slots 1", 1)) {
            Host outsider = lab.host(3);
            outsider.ok("potluck create physics --peer 198.18.0.1");
            Result noCertificate = outsider.run(
                    "printf 'G\\0\\0\\0\\0011' | timeout 10 openssl s_client -quiet -connect 198.18.0.1:7800");
            assertThat(noCertificate.out()).isEmpty();
            assertThat(noCertificate.err()).contains("alert");
            Running noise = outsider.start(
                            "for i in {1..300}; do exec {fd}<>/dev/tcp/198.18.0.1/7800; ((i % 3)) || head -c 40 /dev/urandom >&$fd; done; echo open; sleep 7")
                    .awaitLines(1);
            lab.join(lab.host(2), "--slots 1").within(5);
            Lab.talk(lab.host(2), "openmpi", "", lab.hosts.subList(0, 2));
            noise.finish();
            assertThat(lab.host(1).nodeNames()).containsExactly("h1", "h2");
            assertThat(outsider.nodeNames()).containsExactly("h3");
        }
    }

    @Test
    @Tag("full")
    void theDemoStaysOnLoopbackAndLeavesNothing() {
        try (Lab lab = Lab.up(1)) {
            Host host = lab.host(1);
            host.root(
                    "nft 'add table ip t; add chain ip t out { type filter hook output priority 0; }; add rule ip t out oif != lo counter'");
            assertThat(host.ok("potluck demo"))
                    .contains("of 4 on ash", "of 4 on birch", "of 4 on cedar", "came back as 4");
            assertThat(host.root("nft list chain ip t out")).contains("packets 0 ");
            assertThat(host.root("find /home/student /tmp /dev/shm -mindepth 1; pgrep -u student || true"))
                    .isEmpty();
        }
    }
}
