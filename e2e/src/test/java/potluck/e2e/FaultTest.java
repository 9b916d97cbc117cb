package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is promised when machines and agents fail under a running MPI job. */
class FaultTest {
    private static Running stay(Host from, String options, int ranks) {
        return from.start("exec potluck run -n %d %s /srv/lab/act.openmpi stay 200".formatted(ranks, options))
                .awaitLines(ranks);
    }

    @Test
    void aPulledCableEndsTheJobAndNamesTheNode() {
        try (Lab lab = Lab.pool(3)) {
            Running run = lab.host(2)
                    .start("potluck run -n 3 /srv/lab/act.mpich stay 200")
                    .awaitLines(3);
            lab.host(3).control("unplug");
            run.restartClock().finish().exited(75).within(10).said("lost the node h3");
            Lab.assertIdle(4, List.of(lab.host(3)));
            lab.host(3).control("plug");
            Lab.awaitPool(3, lab.hosts);
            Lab.talk(lab.host(2), "mpich", "", lab.hosts);
        }
    }

    @Test
    @Tag("full")
    void aJobOutlastsOutagesOfFiveSecondsAndThenItsCutOffSubmitterBlamesItself() throws InterruptedException {
        try (Lab lab = Lab.pool(3)) {
            Host submitter = lab.host(2);
            Running run = stay(submitter, "", 3);
            for (int outage = 0; outage < 4; outage++) {
                Host host = lab.host(2 + outage % 2);
                host.control("unplug");
                Thread.sleep(5000);
                host.control("plug");
                // An odd length, so that each outage begins at another point between two renewals.
                Thread.sleep(3300);
                if (!run.isAlive()) fail("outage %d ended the job: %s", outage, run.finish());
            }
            submitter.control("unplug");
            run.finish().exited(75).said("this machine lost its network");
            assertThat(submitter
                            .run("potluck why " + submitter.lastJob().get("id").asText())
                            .out())
                    .contains("this machine lost its network")
                    .doesNotContain("lost the node");
        }
    }

    @Test
    @Tag("full")
    void withRetriesTheJobRunsElsewhereAndARestartedMachineIsListedOnce() {
        try (Lab lab = Lab.pool(3)) {
            Host submitter = lab.host(2);
            Running run = submitter
                    .start("potluck run -n 2 --retries 1 /srv/lab/act.openmpi stay 4")
                    .awaitLines(2);
            Host lost = lab.host(Integer.parseInt(
                    submitter.lastJob().get("nodes").get(1).get("name").asText().substring(1)));
            lost.control("poweroff");
            Result result = run.finish().succeeded().said("lost the node " + lost.name(), "running the job again");
            assertThat(Lab.nodesIn(result).subList(2, 4))
                    .containsExactlyInAnyOrder("h2", lost.number() == 1 ? "h3" : "h1");
            lost.control("boot");
            lost.ok("potluck start");
            Lab.awaitPool(3, lab.hosts);
            lab.assertIdle();
        }
    }

    @Test
    @Tag("full")
    void workersFreeTheSlotsOfAVanishedSubmitter() {
        try (Lab lab = Lab.pool(3)) {
            stay(lab.host(2), "", 3);
            lab.host(2).control("poweroff");
            List<Host> workers = List.of(lab.host(1), lab.host(3));
            Lab.eventually(
                    12, () -> workers.forEach(host -> assertThat(host.strays()).isEmpty()));
            Lab.assertIdle(2, workers);
        }
    }

    @ParameterizedTest
    @CsvSource({"KILL, 3", "STOP, 3", "KILL, 2"})
    @Tag("full")
    void ranksDieWithTheirAgentAndStartBringsItBack(String signal, int number) {
        try (Lab lab = Lab.pool(3)) {
            Host victim = lab.host(number);
            Running run = stay(lab.host(2), "", 3);
            victim.ok("kill -" + signal + " " + victim.agent());
            run.restartClock().finish().exited(75).within(10).said(number == 2 ? "lost the agent" : "lost the node h3");
            // The holder of a mount waits for its agent, and ends with that.
            Lab.eventually(
                    5,
                    () -> assertThat(victim.strays())
                            .allMatch(stray -> signal.equals("STOP") && stray.contains("potluck-native mount ")));
            victim.ok("potluck start");
            Lab.eventually(5, () -> assertThat(victim.strays()).isEmpty());

            Lab.talk(lab.host(2), "openmpi", "", lab.hosts);
            assertThat(lab.host(1).nodeNames()).containsExactly("h1", "h2", "h3");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"openmpi", "orted"})
    @Tag("full")
    void aShutdownThatSignalsTheRanksFirstIsStillALostNode(String mpi) {
        try (Lab lab = Lab.pool(2)) {
            Host victim = lab.host(1);
            Running run = lab.host(2)
                    .start("exec potluck run -n 2 /srv/lab/act." + mpi + " stay 200")
                    .awaitLines(2);
            victim.ok("kill $(pgrep '^(orted|sh|act[.].*)$'); sleep 0.05; kill " + victim.agent());
            run.finish().exited(75).said("lost the node h1", "its agent was stopped");
        }
    }

    @Test
    @Tag("full")
    void losingTheCreatorAndCoordinatorDisturbsNoOtherJob() {
        try (Lab lab = Lab.up(3).form("--slots 2")) {
            Lab.talk(lab.host(3), "openmpi", "--on h2,h3 --ranks-per-node 1", lab.hosts.subList(1, 3));
            Running run = lab.host(2)
                    .start("potluck run -n 2 --on h2,h3 --ranks-per-node 1 /srv/lab/act.openmpi stay 12")
                    .awaitLines(2);
            lab.host(1).control("poweroff");
            Lab.talk(lab.host(3), "openmpi", "", lab.hosts.subList(1, 3)).within(4);
            run.finish().succeeded();
            Lab.awaitPool(2, lab.hosts.subList(1, 3));
        }
    }

    @Test
    @Tag("full")
    void eachSideOfASplitRunsJobsAndThePoolHeals() {
        try (Lab lab = Lab.pool(4)) {
            List<Host> moved = lab.hosts.subList(2, 4);
            moved.forEach(host -> host.control("move", "br1"));
            Lab.awaitPool(2, lab.hosts);
            Lab.talk(lab.host(2), "openmpi", "", lab.hosts.subList(0, 2));
            Lab.talk(lab.host(4), "mpich", "", moved);
            moved.forEach(host -> host.control("plug"));
            Lab.eventually(
                    15,
                    () -> lab.hosts.forEach(host -> assertThat(host.nodeNames()).hasSize(4)));
            Lab.talk(lab.host(3), "openmpi", "", lab.hosts);
            Lab.eventually(
                    20,
                    () -> assertThat(lab.host(4).ok("grep ' view ' " + Host.STATE + "/agent.log | tail -1"))
                            .endsWith("has 4 members"));
        }
    }

    @Test
    @Tag("full")
    void aMachineThatSleptComesBackByItself() throws InterruptedException {
        try (Lab lab = Lab.pool(3)) {
            Running run = stay(lab.host(2), "", 3);
            lab.host(3).control("signal", "STOP");
            run.finish().exited(75).said("lost the node h3");
            Lab.awaitPool(2, lab.hosts.subList(0, 2));
            Thread.sleep(Lab.FULL ? 52_000 : 4000);
            lab.host(3).control("signal", "CONT");
            Lab.awaitPool(3, lab.hosts);
            lab.assertIdle();
            Lab.talk(lab.host(3), "openmpi", "", lab.hosts);
        }
    }

    @Test
    @Tag("full")
    void laterJobsPassAWholePoolJobThatWaitsBehindAHungOne() {
        try (Lab lab = Lab.pool(3)) {
            stay(lab.host(1), "", 1);
            lab.host(2).start("potluck run -n 3 /srv/lab/act.openmpi").awaitSaying("has 2 of 3 slots");
            lab.host(3).run("potluck run -n 2 --wait 80s /srv/lab/act.openmpi").succeeded();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpich", "orted"})
    @Tag("full")
    void aDaemonThatCannotStartEndsTheJobInItsOwnWords(String mpi) {
        try (Lab lab = Lab.up(2)) {
            // The C library does not travel, and only the daemons need this part of it.
            lab.form("--slots 1").host(2).overlay("/usr");
            lab.host(2).root("rm /usr/lib/x86_64-linux-gnu/libm.so.6");
            lab.host(1)
                    .run("potluck run --copy -n 2 /srv/lab/act." + mpi)
                    .exited(125)
                    .within(10)
                    .said("daemon failed to start on h2", "libm.so.6");
            lab.assertIdle();
        }
    }

    @Test
    @Tag("full")
    void saturationLosesNoLiveNode() {
        int seconds = Lab.FULL ? 60 : 12;
        try (Lab lab = Lab.pool(3)) {
            lab.hosts.forEach(host -> host.limitRate("eth0", "20mbit"));
            Running run = lab.host(2)
                    .start("potluck run -n 3 /srv/lab/act.openmpi flood " + seconds)
                    .awaitLines(3);
            List<Running> burners = lab.hosts.stream()
                    .map(host -> host.start("for i in 1 2 3; do timeout %d sh -c 'while :; do :; done' & done; wait"
                            .formatted(seconds)))
                    .toList();
            run.finish().succeeded();
            burners.forEach(Running::finish);
            lab.hosts.forEach(host ->
                    assertThat(host.ok("cat " + Host.STATE + "/agent.log")).doesNotContain("is gone"));
        }
    }

    @Test
    @Tag("full")
    void aFullDiskSendsTheJobElsewhereAndADamagedKeyIsNeverReplaced() {
        try (Lab lab = Lab.up(3)) {
            Host full = lab.host(3);
            full.root("mount -t tmpfs -o size=60m,uid=2003 tmpfs /home/student");
            lab.form("--slots 1");
            String id = full.node("h3").get("id").asText();
            full.run("cat /dev/zero >filler").exited(1);
            lab.host(2)
                    .run("potluck run -n 2 --on h2,h3 /srv/lab/act.openmpi")
                    .exited(125)
                    .said("on h3", "disk");
            assertThat(Lab.nodesIn(lab.host(2)
                            .run("potluck run --each-node /srv/lab/act.openmpi")
                            .succeeded()
                            .said("leaving out h3")))
                    .containsExactlyInAnyOrder("h1", "h2");

            full.ok("potluck stop; rm filler; cd " + Host.STATE
                    + "; cp identity.json whole; truncate -s 100 identity.json; truncate -s 20 peers.json node.json");
            full.run("potluck start").refused(125, "identity.json", "cut short");
            full.run("potluck join " + lab.invite()).refused(125, "identity.json");
            full.ok("cd " + Host.STATE
                    + "; cmp identity.json <(head -c 100 whole); mv whole identity.json; potluck start");
            assertThat(full.node("h3").get("id").asText()).isEqualTo(id);
            Lab.talk(lab.host(2), "openmpi", "", lab.hosts);
        }
    }
}
