package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Patient jobs, whose nodes and agents go away for a while. */
class OutageTest extends SharedPool {
    private static final String PATIENT = "-n 3 --patience 90s";

    @Override
    Lab form() {
        return Lab.pool(3);
    }

    private void goesOnUndisturbed(Steady job) {
        job.succeeds().isExact(3);
        assertThat(job.attempt()).isZero();
        assertThat(submitter.ok("potluck logs " + job.id() + " 2>/dev/null | cmp - " + job.directory() + "/out"))
                .isEmpty();
        Lab.awaitPool(3, lab.hosts);
    }

    @ParameterizedTest
    @Tag("full")
    @CsvSource({"3, mpich5, ''", "2, openmpi, --live"})
    void aJobWaitsHalfAMinuteForAWorkerOrItsSubmitter(int host, String mpi, String options)
            throws InterruptedException {
        Steady job = Steady.submit(submitter, PATIENT + " " + options, mpi, 80).awaitProgress();
        lab.host(host).control("unplug");
        try {
            Thread.sleep(30_000);
            assertThat(submitter.ok("potluck why " + job.id())).contains("it cannot reach h3, and waits up to 1m30s");
        } finally {
            lab.host(host).control("plug");
        }
        goesOnUndisturbed(job);
        assertThat(job.story()).contains("h3 answers again");
    }

    @Test
    @Tag("full")
    void onTheOverlayAJobSurvivesANewAddressAndAShortSleep() throws InterruptedException {
        Steady job = Steady.submit(submitter, PATIENT + " --network overlay", "openmpi", 200)
                .awaitProgress();
        Host worker = lab.host(3);
        worker.root("ip address flush dev eth0; ip address add 198.18.0.77/24 dev eth0");
        try {
            job.awaitProgress();
            worker.control("signal", "STOP");
            Thread.sleep(15_000);
            worker.control("signal", "CONT");
            goesOnUndisturbed(job);
        } finally {
            worker.ok("potluck stop");
            worker.root("ip address flush dev eth0; ip address add " + worker.address() + "/24 dev eth0");
            worker.ok("potluck start");
            Lab.awaitPool(3, lab.hosts);
        }
    }

    @ParameterizedTest
    @CsvSource({"openmpi", "mpich"})
    void aJobSurvivesTheEndOfEitherAgent(String mpi) {
        Steady job = Steady.submit(submitter, PATIENT + " --copy", mpi, 300).awaitProgress();
        for (Host host : List.of(lab.host(3), submitter)) {
            host.ok(
                    mpi.equals("openmpi")
                            ? "kill -KILL " + host.agent() + "; sleep 1; potluck start"
                            : "potluck restart");
            Lab.eventually(
                    30,
                    () -> assertThat(host.nodes())
                            .filteredOn(node -> node.get("self").asBoolean())
                            .allMatch(node -> node.get("state").asText().equals("ready")));
        }
        goesOnUndisturbed(job);
        assertThat(job.story()).contains("the agent has restarted, and the job goes on");
    }

    @Test
    void aNodeThatIsKnownToBeGoneIsNotWaitedFor() {
        Steady job = Steady.submit(submitter, PATIENT, "openmpi", 2000).awaitProgress();
        lab.host(3).run("potluck stop").succeeded().said("Job " + job.id() + " of h2 loses this node.");
        submitter
                .run("potluck wait " + job.id())
                .exited(75)
                .said("lost the node h3", "its agent was stopped")
                .within(20);
        lab.host(3).ok("potluck start");
        Lab.awaitPool(3, lab.hosts);
    }

    @Test
    @Tag("full")
    void thePolicyCapsPatience() {
        lab.host(1).ok("potluck policy --max-patience 12s");
        try {
            Lab.eventually(10, () -> assertThat(submitter.ok("potluck policy")).contains("12s"));
            Running job = submitter
                    .start("potluck run " + PATIENT + " /srv/lab/steady.openmpi 2000")
                    .awaitLines(10);
            lab.host(3).control("unplug");
            job.restartClock()
                    .finish()
                    .exited(75)
                    .said("lets the job wait only 12s", "it has not answered for 12 s")
                    .within(25);
            Lab.eventually(15, () -> assertThat(lab.host(3).strays()).isEmpty());
        } finally {
            lab.host(3).control("plug");
            lab.host(1).ok("potluck policy --max-patience none");
            Lab.awaitPool(3, lab.hosts);
        }
    }

    @Test
    @Tag("full")
    void resultsWaitForTheirOwnerThroughRestartsOfBothAgents() {
        Running job = submitter
                .start(
                        "mkdir late; cd late; potluck run --copy -n 1 --on h3 sh -c 'echo precious >checkpoint; echo up; sleep 200'")
                .awaitLines(1);
        String id = submitter.lastJob().get("id").asText();
        submitter.ok("kill -KILL " + submitter.agent());
        job.finish().exited(75);
        Host worker = lab.host(3);
        worker.ok("kill -KILL " + worker.agent() + "; sleep 1; potluck start; potluck stop; potluck start");
        submitter.ok("potluck start");

        String place = "/late/potluck-" + id + "/attempt-1/h3/";
        Lab.eventually(
                40,
                () -> assertThat(submitter.ok("potluck why " + id))
                        .contains("came later, and is in /home/student" + place));
        assertThat(submitter.ok("cat ~" + place + "checkpoint")).isEqualTo("precious");
        Lab.eventually(
                10,
                () -> assertThat(worker.ok("find ~/.cache/potluck/v1/{kept,owed,scratch} -mindepth 1"))
                        .isEmpty());
    }

    @Test
    void aJobSavesItselfAndMovesWhenANodeIsTakenBack() {
        Steady job = Steady.submit(submitter, "-n 2:3 --checkpoint-signal USR1@30s", "openmpi", 120)
                .awaitProgress();
        try {
            lab.host(3).ok("potluck pause --now");
            job.succeeds().isExact(2);
        } finally {
            lab.host(3).ok("potluck resume");
        }
        assertThat(job.attempt()).isEqualTo(1);
        assertThat(job.story()).contains("h3 is being taken back; sending SIGUSR1");
    }

    @Test
    @Tag("full")
    void aJobSavesItselfWhenItsTimeIsUpAndWhenItsOwnAgentStops() {
        Steady job = Steady.submit(submitter, "-n 3 --time 6s --checkpoint-signal USR1@2s", "mpich", 250)
                .awaitProgress();
        submitter.run("potluck stop").succeeded().said("is told to save itself, and runs again when the agent is back");
        submitter.ok("potluck start");
        job.succeeds().isExact(3);
        assertThat(job.attempt()).isGreaterThanOrEqualTo(2);
        submitter
                .run("potluck run -n 1 --time 2s --checkpoint-signal USR1@1s sleep 100")
                .exited(138)
                .said("has no handler");
    }

    @Test
    void aSignalReachesEveryRank() {
        String id = submitter.ok(
                "potluck run --detach -n 3 bash -c \"trap 'echo got it; exit 0' USR2; echo up; sleep 100 & wait\"");
        Lab.eventually(
                30, () -> assertThat(submitter.ok("potluck logs " + id).lines()).hasSize(3));
        submitter.run("potluck signal " + id + " USR9").refused(2, "USR9");
        submitter
                .run("potluck signal " + id + " usr2 && potluck wait " + id + " && potluck logs " + id
                        + " | grep -c got")
                .printed("3");
        submitter.run("potluck signal " + id + " USR2").refused(125, "it is done");
    }

    @Test
    void stopAsksOnATerminalBeforeItEndsAJob() {
        Running job =
                submitter.start("potluck run -n 1 sh -c 'echo up; sleep 100'").awaitLines(1);
        assertThat(submitter
                        .run("echo n | script -qec 'potluck stop' /dev/null")
                        .exited(2)
                        .out())
                .contains("(sh) ends.", "Go on? [y/N]", "did not stop");
        assertThat(job.isAlive()).isTrue();
        submitter.ok("potluck cancel " + submitter.lastJob().get("id").asText());
        job.finish().exited(130);
    }

    @Test
    void aTaskThatCouldNotConnectDuringAnOutageRunsAgain() throws InterruptedException {
        String id = submitter.ok("potluck run --detach --array 1 " + PATIENT + " /srv/lab/act.openmpi late 3");
        Lab.eventually(
                60,
                () -> assertThat(submitter.ok("potluck logs " + id + " 2>&1 | grep -c waiting"))
                        .isEqualTo("3"));
        lab.host(3).control("unplug");
        try {
            // As a minute of silence would.
            lab.hosts.forEach(host -> host.root("ip neighbour flush all"));
            Thread.sleep(10_000);
        } finally {
            lab.host(3).control("plug");
        }

        assertThat(submitter
                        .run("timeout 90 potluck wait " + id + " && potluck logs " + id)
                        .succeeded()
                        .said("running task 1 again")
                        .lines())
                .hasSize(3);
        Lab.awaitPool(3, lab.hosts);
    }

    @Test
    void aProgramThatFinishesAfterItsWarningRunsOnce() {
        submitter
                .run(
                        "potluck run -n 1 --on h3 --time 20s --checkpoint-signal USR1@19s bash -c 'trap \"echo result; touch $POTLUCK_FINISHED; exit 0\" USR1; sleep 100 & wait'")
                .printed("result");
    }
}
